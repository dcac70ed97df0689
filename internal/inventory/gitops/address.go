package gitops

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"stile.dev/stile/internal/component"
	"stile.dev/stile/internal/secret"
)

var archiveName = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+\.\d+.*)\.tgz$`)

// SetChart fills in a component's chart from the fields that every deployer has. The chart may be a name in the
// repository or a whole address, and the version may carry a digest.
func SetChart(c *component.Component, repository, chart, version string) {
	if strings.Contains(chart, "://") {
		repository = ""
	} else if strings.HasPrefix(repository, "oci://") {
		repository, chart = "", strings.TrimRight(repository+"/", "/")+"/"+strings.Trim(chart, "/")
	}
	version, c.Digest, _ = strings.Cut(strings.TrimSpace(version), "@")
	switch {
	case strings.HasPrefix(chart, "oci://"):
		address, digest, _ := strings.Cut(strings.TrimRight(chart, "/"), "@")
		repository, chart = path.Split(address)
		name, tag, _ := strings.Cut(chart, ":")
		chart, version, c.Digest = name, cmp.Or(version, tag), cmp.Or(c.Digest, digest)
	case strings.Contains(chart, "://"):
		address, _, _ := strings.Cut(chart, "?")
		repository, chart = path.Split(address)
		if match := archiveName.FindStringSubmatch(chart); match != nil {
			chart, version = match[1], match[2]
		}
		c.NoChart = "its chart is named by the address of an archive, not by a chart repository"
	}
	if strings.HasPrefix(version, "sha256:") {
		c.Digest = version
	}
	c.Repository, c.Chart = secret.WithoutLogin(strings.TrimRight(repository, "/")), chart
	if c.Repository != strings.TrimRight(repository, "/") {
		c.PrivateURL = repository
	}
	c.Version = cmp.Or(version, c.Digest)
}

// SetGitChart fills in a component whose chart or manifests lie in a Git repository that is not at hand.
func SetGitChart(c *component.Component, repository, dir, revision string) {
	c.Repository, c.Version = secret.WithoutLogin(repository), revision
	if c.Chart = path.Base(path.Clean("/" + dir)); c.Chart == "/" {
		c.Chart = path.Base(GitIdentity(repository))
	}
	c.NoChart = "it comes from the Git repository " + c.Repository + ", which is not fetched"
}

var gitDecoration = regexp.MustCompile(`^(git::)?([a-z+]+://)?([^/@]+@)?|(\.git)?/*$`)

// GitIdentity returns what the HTTPS and SSH addresses of one Git repository have in common.
func GitIdentity(address string) string {
	return strings.Replace(gitDecoration.ReplaceAllString(strings.ToLower(address), ""), ":", "/", 1)
}

// AtVersion writes an address and a version, which may be empty, for a sentence.
func AtVersion(address, version string) string {
	if version == "" {
		return secret.WithoutLogin(address)
	}
	return secret.WithoutLogin(address) + " at " + version
}
