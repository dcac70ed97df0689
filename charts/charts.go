// Package charts holds stile's own chart, which stile fleet join installs as a cluster's agent.
package charts

import "embed"

// Files has the chart in its folder stile.
//
//go:embed all:stile
var Files embed.FS
