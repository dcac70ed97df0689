// Package charts holds the chart of stile's controller, which is also that of a cluster's agent.
package charts

import "embed"

// Files has the chart in its folder stile.
//
//go:embed all:stile
var Files embed.FS
