package fleet

import (
	"slices"

	"stile.dev/stile/api/v1alpha1"
)

// conclude keeps a cluster's stored assignment unless there is something new to say or to ask.
func (d *deciding) conclude(m *member) {
	stored := &m.cluster.Status.Direction
	asked := stored.Assignment
	// An agent sends no heartbeat, so one that a wave waits for is asked now and then whether it is still there.
	if m.cluster.Spec.Mode == v1alpha1.Pull && m.hasAnswered() && (m.hasGoAhead() || m.State == v1alpha1.ClusterAssessing) {
		due := asked.AskedAt.Add(m.agentTimeout())
		m.ask = m.ask || !d.now.Before(due)
		d.againAt(due)
	}
	if m.Assignment = asked; asked == nil || m.ask || !sameOrders(asked, &m.next) {
		m.Assignment = new(m.next)
		m.Assignment.Serial, m.Assignment.AskedAt = m.cluster.Status.Answered+1, d.stamp
		if asked != nil {
			m.Assignment.Serial = max(m.Assignment.Serial, asked.Serial+1)
		}
	}
	m.Changed = m.Silent || m.Assignment != asked || m.State != stored.State || m.Reason != stored.Reason ||
		m.Message != stored.Message || m.AvailableVersion != stored.AvailableVersion ||
		!slices.Equal(m.PassedOver, stored.PassedOver)
}

// sameOrders leaves the estimates aside, which change with each cluster that finishes.
func sameOrders(a, b *v1alpha1.Assignment) bool {
	return a.Release == b.Release && a.Version == b.Version && a.Order == b.Order && a.Attempt == b.Attempt &&
		a.Digest == b.Digest && a.Generation == b.Generation && a.ApprovedBy == b.ApprovedBy && a.OnFailure == b.OnFailure &&
		slices.Equal(a.Confirm, b.Confirm) && slices.Equal(a.Accept, b.Accept) &&
		slices.EqualFunc(a.Windows, b.Windows, func(a, b v1alpha1.Window) bool {
			return a.Start == b.Start && a.End == b.End && a.TimeZone == b.TimeZone && slices.Equal(a.Days, b.Days)
		})
}
