// Package parallel runs calls side by side, where one's failure must not stop the others.
package parallel

import (
	"sync"
	"sync/atomic"
)

// Each calls do for every item, at most limit at a time, and returns the errors in the items' order.
func Each[T any](limit int, items []T, do func(i int, item T) error) []error {
	failures := make([]error, len(items))
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1)) - 1 }
	var group sync.WaitGroup
	for range min(limit, len(items)) {
		group.Go(func() {
			for i := next(); i < len(items); i = next() {
				failures[i] = do(i, items[i])
			}
		})
	}
	group.Wait()
	return failures
}
