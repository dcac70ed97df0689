package conduct

import "time"

// An Exception lets one component break one rule, for a time.
type Exception struct {
	Component string `json:"component"`
	Rule      Rule   `json:"rule"`
	// Reason says why it is borne, and Ticket where its mending is tracked.
	Reason string `json:"reason"`
	Ticket string `json:"ticket"`
	// Expiry is as it was written: the last day on which it holds, in UTC, or a time.
	Expiry string `json:"expiry"`
	Line   int    `json:"line"`

	ends time.Time
}

// except marks the violations that an exception covers, and returns the exceptions that cover none.
func except(upgrades []Upgrade, exceptions []Exception, now time.Time) (expired, unused []Exception) {
	for _, e := range exceptions {
		if !now.Before(e.ends) {
			expired = append(expired, e)
			continue
		}
		used := false
		for _, u := range upgrades {
			for i, v := range u.Violations {
				if v.Component == e.Component && v.Rule == e.Rule {
					u.Violations[i].Excepted, u.Violations[i].Ticket, used = true, e.Ticket, true
				}
			}
		}
		if !used {
			unused = append(unused, e)
		}
	}
	return expired, unused
}
