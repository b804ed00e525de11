package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/parallel"
	"github.com/penstock/penstock/shared/warehouse"
)

// A versioned bucket keeps what was overwritten before its turn. Events come in any order, so S3 is
// asked for a key's versions. A batch has one version of a key, and so further ones take a batch each.

const (
	versionListings = 32
	// eventLateness is how far behind a key's first event to look for versions whose events are on their way.
	eventLateness = 15 * time.Minute
)

// versionedKey is an object that events have named with a version.
type versionedKey struct {
	announced []pending.Input
	// listed are the bucket's versions, and due those to load; both oldest first.
	listed, due []source.File
	unlisted    bool
	// ledger is what the table has had under this name.
	ledger []warehouse.Entry
}

// loadVersions loads the inputs and, in order, each version of them that the table hasn't had.
func (s *session) loadVersions(ctx context.Context, t config.Table, inputs []pending.Input) (journal.Batch, error) {
	keys := versionedKeys(t, inputs)
	if len(keys) == 0 {
		return s.loader.LoadAround(ctx, t, inputs)
	}
	alerts, err := s.findDue(ctx, t, keys)
	if err != nil {
		return journal.Batch{Outcome: journal.Failed}, warehouse.Explain(err)
	}
	maps.DeleteFunc(keys, func(_ string, k *versionedKey) bool { return len(k.due) == 0 })
	round := slices.DeleteFunc(slices.Clone(inputs), func(in pending.Input) bool { return keys[in.URL] != nil })

	var batches []journal.Batch
	for started := time.Now(); len(round)+len(keys) > 0; round = nil {
		if deadline, ok := ctx.Deadline(); ok && len(batches) > 0 && time.Since(started) > time.Until(deadline) {
			err = s.pipeline.queueFirst(ctx, t.Name.String(), stillDue(keys))
			break
		}
		var batch journal.Batch
		batch, err = s.loadRound(ctx, t, round, keys)
		if err != nil {
			batch.Others = batches
			return batch, err
		}
		batches = append(batches, batch)
	}
	main := max(slices.IndexFunc(batches, func(b journal.Batch) bool { return b.Outcome == journal.Committed }), 0)
	batch := batches[main]
	batch.Others, batch.Alerts = slices.Delete(batches, main, main+1), append(batch.Alerts, alerts...)
	for _, alert := range alerts { // a batch that changes nothing reports nothing
		s.pipeline.Log.WarnContext(ctx, alert, "table", t.Name.String())
	}
	return batch, err
}

// loadRound loads the next version of each key beside the other inputs, and removes the keys that are done.
func (s *session) loadRound(ctx context.Context, t config.Table, inputs []pending.Input, keys map[string]*versionedKey) (journal.Batch, error) {
	pins := map[string]source.Pin{}
	for _, url := range slices.Sorted(maps.Keys(keys)) {
		k := keys[url]
		pins[url] = source.Pin{File: k.due[0], Latest: len(k.due) == 1}
		inputs = append(inputs, k.next())
		k.due = k.due[1:]
		if len(k.due) == 0 {
			delete(keys, url)
		}
	}
	loader := s.loader
	loader.Files = s.pipeline.Files.Pinned(pins)
	batch, err := loader.LoadAround(ctx, t, inputs)
	for _, file := range batch.Files {
		if file.Status == journal.Unreadable { // the drain holds it back, and later versions must wait for it
			delete(keys, file.URL)
		}
	}
	for _, input := range batch.Left { // they are found again once it has had its turn
		delete(keys, input.URL)
	}
	return batch, err
}

func (k *versionedKey) next() pending.Input {
	return pending.Input{File: k.due[0], Captures: k.announced[0].Captures}
}

func stillDue(keys map[string]*versionedKey) (inputs []pending.Input) {
	for _, url := range slices.Sorted(maps.Keys(keys)) {
		inputs = append(inputs, keys[url].next())
	}
	return inputs
}

// versionedKeys leaves out a snapshot's files and DMS's, of which only the latest version is the truth;
// Firehose's, which are never overwritten; and any that a person has asked something of.
func versionedKeys(t config.Table, inputs []pending.Input) map[string]*versionedKey {
	if t.Mode == config.Snapshot || t.Envelope == config.DMS {
		return nil
	}
	keys := map[string]*versionedKey{}
	for _, in := range inputs {
		if in.Version != "" && source.FirehoseName(in.URL) == "" {
			keys[in.URL] = cmp.Or(keys[in.URL], &versionedKey{})
			keys[in.URL].announced = append(keys[in.URL].announced, in)
		}
	}
	for _, in := range inputs {
		if in.Again != "" || in.SetAside != "" {
			delete(keys, in.URL)
		}
	}
	return keys
}

// findDue settles each key's due versions. It returns an alert if an announced one is beyond loading.
func (s *session) findDue(ctx context.Context, t config.Table, keys map[string]*versionedKey) (alerts []string, _ error) {
	urls := slices.Sorted(maps.Keys(keys))
	err := cmp.Or(parallel.Each(versionListings, urls, func(_ int, url string) error { return keys[url].list(ctx, s.pipeline.Files, url) })...)
	if err != nil {
		return nil, err
	}
	var overwritten []string
	for _, url := range urls {
		if k := keys[url]; k.overwritten() {
			overwritten = append(overwritten, url)
		} else if !k.unlisted {
			k.due = k.listed
		}
	}
	if len(overwritten) == 0 {
		return nil, nil
	}
	began, err := s.pipeline.Queue.Began(ctx)
	if err != nil {
		return nil, err
	}
	view, err := s.Inspect(ctx, t.Name)
	if err != nil {
		return nil, err
	}
	entries, err := s.Entries(ctx, view, overwritten)
	if err != nil {
		return nil, err
	}
	var missed []string
	for _, url := range overwritten {
		k := keys[url]
		k.ledger = entries[url]
		if !k.unlisted {
			k.due = k.listed[k.firstDue(began):]
		}
		if k.missesOne() {
			missed = append(missed, url)
		}
	}
	if len(missed) > 0 {
		alerts = append(alerts, fmt.Sprintf("%d overwritten objects, such as %s, have a version that was not loaded: it has expired, a later one was loaded first, "+
			"or s3:ListBucketVersions is not allowed. If its records are needed, copy that version to a new name", len(missed), missed[0]))
	}
	return alerts, nil
}

// list makes do with the current version where it may not list the others.
func (k *versionedKey) list(ctx context.Context, files *source.Files, url string) (err error) {
	k.listed, err = files.Versions(ctx, url)
	if !errors.Is(err, source.ErrUnreadable) {
		return err
	}
	k.unlisted = true
	if current, err := files.Stat(ctx, url); err == nil { // otherwise the load meets the error, and says so
		k.listed = []source.File{current}
	}
	return nil
}

func (k *versionedKey) overwritten() bool {
	return len(k.listed) > 1 || len(k.listed) == 1 && slices.ContainsFunc(k.announced, func(in pending.Input) bool { return in.Stamp != k.listed[0].Stamp })
}

// firstDue is the place in listed of the version after the last that the ledger has. The newest is always
// due: if it is a repeat, the load says so.
func (k *versionedKey) firstDue(began time.Time) int {
	if last, found := k.lastHad(); found {
		if k.ledger[len(k.ledger)-1].Status == warehouse.Partial {
			return last
		}
		return min(last+1, len(k.listed)-1)
	}
	first := slices.IndexFunc(k.listed, func(v source.File) bool {
		return slices.ContainsFunc(k.announced, func(in pending.Input) bool { return in.Version == v.Version })
	})
	if first < 0 {
		first = len(k.listed) - 1
	}
	since := k.listed[first].Modified.Add(-eventLateness)
	for first > 0 && k.listed[first-1].Modified.After(since) && !k.listed[first-1].Modified.Before(began) {
		first--
	}
	return first
}

// lastHad follows the ledger through the versions. It can't just look for the last stamp, since an
// object may return to earlier bytes.
func (k *versionedKey) lastHad() (at int, found bool) {
	for _, entry := range k.ledger {
		same := func(v source.File) bool { return v.Stamp == entry.Stamp }
		if ahead := slices.IndexFunc(k.listed[at:], same); ahead >= 0 {
			at, found = at+ahead, true
		} else if behind := slices.IndexFunc(k.listed, same); behind >= 0 {
			at = behind
		}
	}
	return at, found
}

func (k *versionedKey) missesOne() bool {
	covered := map[string]bool{k.listed[len(k.listed)-1].Stamp: true}
	for _, version := range k.due {
		covered[version.Stamp] = true
	}
	for _, entry := range k.ledger {
		covered[entry.Stamp] = true
	}
	return slices.ContainsFunc(k.announced, func(in pending.Input) bool { return in.Stamp != "" && !covered[in.Stamp] })
}
