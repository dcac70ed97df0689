package run

import "stile.dev/stile/internal/ownapi"

// Edit stores only what differs between two states of a plan.
var Edit = ownapi.Edit
