package pending

import "time"

// longestLease is more than any holder asks for, with room for clocks that differ a little.
const longestLease = 10 * time.Minute

// ForgetFuture undoes what a wrong clock has written: it frees a lease that is longer than any drain
// takes, and brings past events back from the future. interval is the table's.
func (s *State) ForgetFuture(now time.Time, interval time.Duration) {
	limit := now.Add(longestLease)
	if s.Waiting != "" {
		limit = limit.Add(interval)
	}
	if s.Waiting == Stalled {
		limit = limit.Add(longestHold)
	}
	if s.Expires.After(limit) {
		s.Lease, s.Waiting, s.Due = Lease{}, "", time.Time{}
	}
	past := []*time.Time{&s.Paused, &s.LastBatch, &s.Unreported, &s.BusySince}
	if s.Failure != nil {
		past = append(past, &s.Failure.Since)
	}
	if s.Attempt != nil {
		past = append(past, &s.Attempt.Started)
	}
	for _, at := range past {
		if InFuture(*at, now) {
			*at = now
		}
	}
}

// InFuture says whether something is dated later than a small difference between clocks explains.
func InFuture(at, now time.Time) bool { return at.After(now.Add(time.Minute)) }
