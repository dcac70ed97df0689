package chart

import (
	"net/url"
	"slices"
	"strings"
)

// Under reports whether a repository's address is one of some others, or lies in a folder below one. An address that
// a server could read as another place, as with .. or an escape, is under none.
func Under(repository string, folders []string) bool {
	place, plain := placeOf(repository)
	return plain && slices.ContainsFunc(folders, func(folder string) bool {
		prefix, plain := placeOf(folder)
		return plain && strings.HasPrefix(place, prefix)
	})
}

// placeOf returns an address in one spelling, which ends with a slash.
func placeOf(address string) (place string, plain bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https", "oci"}, parsed.Scheme) ||
		strings.ContainsAny(address, `@?#%;\`) {
		return "", false
	}
	path := strings.TrimRight(parsed.Path, "/") + "/"
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host) + path, !strings.Contains(path, "/../")
}
