package pending

import (
	"context"
	"strings"

	"github.com/penstock/penstock/shared/state"
)

// Fanout is a batch that workers are staging. It lasts for several turns.
type Fanout struct {
	ID string `json:"id"`
	// Files is how many of the oldest inputs it has.
	Files int `json:"files"`
	// Folder has all that is staged for it. It is empty until workers have been asked for.
	Folder string `json:"folder,omitempty"`
	// Rounds counts the times that they have been. Asked is a digest of the last tasks, and Repeats says how often those were set again.
	Rounds  int    `json:"rounds,omitempty"`
	Asked   string `json:"asked,omitempty"`
	Repeats int    `json:"repeats,omitempty"`
	// Changes and Alerts are what its turns so far have to tell.
	Changes []string `json:"changes,omitempty"`
	Alerts  []string `json:"alerts,omitempty"`
}

// Discard removes a folder of staged objects.
func (q *Queue) Discard(ctx context.Context, folder string) error {
	if !strings.HasPrefix(folder, state.Staged) {
		return nil
	}
	var keys []string
	for object, err := range q.store.List(ctx, folder, "") {
		if err != nil {
			return err
		}
		keys = append(keys, object.Key)
	}
	return q.store.Delete(ctx, keys...)
}
