package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// A login ends at the last @ before the path. A password may hold a slash where it cannot be a port.
	login = regexp.MustCompile(`(?i)\b([a-z][a-z0-9+]*://)([^/\s]*|[^/\s:@\[]*:\d*[^\d/\s@][^\s@]*)@`)
	query = regexp.MustCompile(`(://[^\s?"']+)\?([^\s"']*[^\s"'.,:;)])`)
	// signature names the parameter that makes an address of S3, Google's or Azure's storage a credential.
	signature = regexp.MustCompile(`(?i)^sig$|signature$`)
)

// WithoutLogin returns an address, or a text with addresses in it, without the logins and tokens written into them.
// SSH's user is no secret.
func WithoutLogin(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	text = login.ReplaceAllStringFunc(text, func(start string) string {
		if match := login.FindStringSubmatch(start); !strings.HasSuffix(match[1], "ssh://") || strings.Contains(match[2], ":") {
			return match[1]
		}
		return start
	})
	return query.ReplaceAllStringFunc(text, func(address string) string {
		match := query.FindStringSubmatch(address)
		parameters := strings.Split(match[2], "&")
		if !slices.ContainsFunc(parameters, grantsAccess) {
			return address
		}
		// The rest of a signed query is of no use without it.
		kept := strings.Join(slices.DeleteFunc(parameters, func(p string) bool { return !namesRevision(p) }), "&")
		return strings.TrimSuffix(match[1]+"?"+kept, "?")
	})
}

func namesRevision(parameter string) bool {
	return strings.HasPrefix(parameter, "ref=") || strings.HasPrefix(parameter, "version=")
}

func grantsAccess(parameter string) bool {
	name, _, _ := strings.Cut(parameter, "=")
	return !namesRevision(parameter) &&
		(place{}.below(name).likely || signature.MatchString(name) || len(Tokens(parameter)) > 0)
}
