package secret

import (
	"cmp"
	"testing"
)

func TestWithoutLogin(t *testing.T) {
	// An empty answer stands for the text as it is.
	for text, want := range map[string]string{
		"https://me:a@b@example.org/charts":                   "https://example.org/charts",
		"https://me:a/b@example.org/charts":                   "https://example.org/charts",
		`Get "https://token@example.org": refused`:            `Get "https://example.org": refused`,
		"ssh://git:word@example.org/a.git":                    "ssh://example.org/a.git",
		"https://example.org/a.git//b?ref=v1&sshkey=word":     "https://example.org/a.git//b?ref=v1",
		"at https://example.org/a.tgz?se=1&sig=word, it ends": "at https://example.org/a.tgz, it ends",
		"ssh://git@example.org/a.git":                         "",
		"git@example.org:team/a.git":                          "",
		"oci://example.org:5000/kiln@1.2.0":                   "",
		"oci://[::1]:5000/kiln@sha256:0f":                     "",
		"https://example.org/a?timeout=90s":                   "",
		"see https://example.org or ask me@example.org":       "",
	} {
		if got := WithoutLogin(text); got != cmp.Or(want, text) {
			t.Errorf("%s became %s", text, got)
		}
	}
}
