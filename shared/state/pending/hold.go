package pending

import (
	"context"
	"time"
)

// longestHold is more than any input is held for. A later time comes from a wrong clock.
const longestHold = 9 * time.Hour

// AnyTime is when every manifest is ready, held or not.
var AnyTime = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// Hold says why an input waits by itself, while those behind it load.
type Hold struct {
	// Reason completes "waits because".
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	// ForSet says that nothing is wrong with the file, which waits for the rest of its set.
	ForSet bool `json:"for_set,omitempty"`
	// Stalled says that it runs out of time or disk, however small its batch is made.
	Stalled bool `json:"stalled,omitempty"`
}

// Held says whether the manifest's inputs wait by themselves.
func (m Manifest) Held() bool { return !m.Due.IsZero() }

// Ready says whether a manifest's turn may come now.
func (m Manifest) Ready(now time.Time) bool {
	return !m.Due.After(now) || m.Due.After(now.Add(longestHold))
}

// HoldUntil queues inputs that are passed over until a time. They keep the place of the manifest that they came from.
func (q *Queue) HoldUntil(ctx context.Context, from Manifest, inputs []Input, due time.Time) error {
	from.Due = due
	return q.write(ctx, from, inputs)
}

// FirstHeld is the oldest of a table's inputs that wait by themselves, but not for their set, if there is one.
func (q *Queue) FirstHeld(ctx context.Context, table string) (*Waiting, error) {
	for m, err := range q.Manifests(ctx, table) {
		if err != nil {
			return nil, err
		}
		if !m.Held() {
			continue
		}
		contents, _, err := q.readAll(ctx, []Manifest{m})
		if err != nil {
			return nil, err
		}
		if inputs := contents[0]; len(inputs) > 0 && inputs[0].Hold != nil && !inputs[0].Hold.ForSet {
			return &Waiting{inputs[0], m}, nil
		}
	}
	return nil, nil
}
