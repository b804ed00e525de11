package pending

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Slices is how far a file has come that takes more than one batch.
type Slices struct {
	Records int64 `json:"records"`
	Percent int64 `json:"percent"`
	// Since is when it last let the files behind it have a batch, or else when its first slice was loaded.
	Since time.Time `json:"since,omitzero"`
}

func (s Slices) String() string {
	return fmt.Sprintf("it loads in slices, and has come to %d%% (%d records)", s.Percent, s.Records)
}

// restMark begins the token of a manifest that holds the rest of a file. No other token has the digit.
const restMark = "0"

// IsRest says whether the manifest holds the rest of a file that loads in slices.
func (m Manifest) IsRest() bool { return strings.Contains(m.ID, "-"+restMark) }

// PutBack queues what a batch has left, in its order, before the first manifest that the batch took.
func (q *Queue) PutBack(ctx context.Context, first Manifest, inputs []Input) error {
	at := first.Queued.Add(-time.Duration(len(inputs)))
	for len(inputs) > 0 && inputs[0].Slices != nil {
		m := Manifest{Table: first.Table, ID: fmt.Sprintf("%019d-%s%s", at.UnixNano(), restMark, NewToken())}
		if err := q.write(ctx, m, inputs[:1]); err != nil {
			return err
		}
		inputs, at = inputs[1:], at.Add(1)
	}
	return q.Add(ctx, first.Table, inputs, at)
}

// FirstRest is the oldest of a table's files that are loaded in part, if it is first in line.
func (q *Queue) FirstRest(ctx context.Context, table string, now time.Time) (*Input, error) {
	m, found, err := q.Oldest(ctx, table, now)
	if !found || !m.IsRest() {
		return nil, err
	}
	contents, _, err := q.readAll(ctx, []Manifest{m})
	if err != nil || len(contents[0]) == 0 {
		return nil, err
	}
	return &contents[0][0], nil
}
