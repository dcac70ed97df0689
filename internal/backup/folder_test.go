package backup

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "stile.dev/stile/internal/seeded"
)

func TestAnyNameIsOneFolderOfItsOwn(t *testing.T) {
	pieces := rapid.SampledFrom([]string{".", "..", "/", `\`, "%", "%2E", "@", "+", ":", "a", "é", "\x00", strings.Repeat("x", 200)})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		text, other := texts.Draw(t, "text"), texts.Draw(t, "other")
		name := fileName(text)
		if !filepath.IsLocal(name) || name[0] == '.' || strings.ContainsAny(name, "/\\:@\x00") || len(name) > 200 {
			t.Fatalf("%q becomes %q", text, name)
		}
		if text != other && name == fileName(other) {
			t.Fatalf("%q and %q both become %q", text, other, name)
		}
	})
}
