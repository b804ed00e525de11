package load

import (
	"errors"
	"fmt"
	"slices"

	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/state/journal"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/sys/scratch"
	"github.com/penstock/penstock/shared/warehouse"
)

// summary is all that a batch has to record: in the ledger, and in the journal.
type summary struct {
	entries  []warehouse.Entry
	files    []journal.FileOutcome
	counts   journal.Counts
	rejects  []fileRejects
	resolved []journal.Resolution
	retried  []string
	alerts   []string
	warnings []string
	// left is as journal.Batch.Left.
	left []pending.Input
}

// fileRejects is the reject of a whole file, or else those of its records.
type fileRejects struct {
	whole *journal.Reject
	// piles are on disk, and from the bytes with this digest and size.
	piles  []stage.Pile
	disk   *scratch.Space
	digest string
	size   int64
	slice  *journal.Slice
	// held is nil unless the ledger is to list their places.
	held *holding
}

// addRecords sums up what was read from a file.
func (s *summary) addRecords(c *content, result *stage.Result, disk *scratch.Space) {
	s.counts.Add(journal.Counts{Read: result.Read, Filtered: result.Filtered, Rejected: result.Rejected(), Markers: result.Markers, Rescued: result.Rescued})
	s.files = append(s.files, journal.FileOutcome{
		URL: c.url, Status: journal.Loaded, Size: c.seen.Size, Arrival: result.File.Arrival, Read: result.Read, Rejected: result.Rejected(),
		OddValues: result.OddValues,
	})
	if result.Rejected() > 0 {
		s.rejects = append(s.rejects, fileRejects{piles: []stage.Pile{result.Rejects, result.Refused}, disk: disk, digest: c.digest, size: c.seen.Size, slice: c.origin()})
	}
}

// eachReject lends each reject to visit, as stage.PileReader does.
func (s *summary) eachReject(visit func(journal.Reject) error) error {
	for _, file := range s.rejects {
		if err := file.each(func(r *journal.Reject) error { return visit(*r) }); err != nil {
			return err
		}
	}
	return nil
}

func (file *fileRejects) each(visit func(*journal.Reject) error) error {
	if file.whole != nil {
		return visit(new(*file.whole))
	}
	for _, pile := range file.piles {
		err := pile.Each(file.disk, func(r *journal.Reject) error {
			r.Origin.Digest, r.Origin.Size, r.Origin.Slice = file.digest, file.size, file.slice
			return visit(r)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// NotReplacedError means that mode replace left the table as it was.
type NotReplacedError struct {
	// Files counts the files set aside, and Records the rejects in the others.
	Files, Records int64
	// Rejects are the first few of both.
	Rejects []journal.Reject
}

func (e *NotReplacedError) Error() string {
	if e.Files+e.Records == 0 {
		return "the table was not replaced, as the files hold no record"
	}
	return fmt.Sprintf("the table was not replaced, as %d records and %d files would have been set aside: correct them, and load again", e.Records, e.Files)
}

var errEnough = errors.New("enough rejects are shown")

func (s *summary) allowsReplace() error {
	refusal := &NotReplacedError{Records: s.counts.Rejected}
	for _, file := range s.files {
		if file.Status == journal.Unreadable {
			return fmt.Errorf("the table was not replaced, as %s", file.Reason)
		}
		if file.Status == journal.SetAside {
			refusal.Files++
		}
	}
	if refusal.Files+refusal.Records == 0 && s.counts.Read > 0 {
		return nil
	}
	err := s.eachReject(func(r journal.Reject) error {
		r.Origin.Fields = slices.Clone(r.Origin.Fields)
		refusal.Rejects = append(refusal.Rejects, r)
		if len(refusal.Rejects) == 10 {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return refusal
}
