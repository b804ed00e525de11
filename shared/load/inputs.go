package load

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/load/stage"
	"github.com/penstock/penstock/shared/load/zone"
	"github.com/penstock/penstock/shared/read/envelope"
	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state/pending"
	"github.com/penstock/penstock/shared/warehouse"
)

// piece is something to read: a file, or the rejects of one.
type piece interface {
	stage.Source
	// name orders pieces.
	name() (url string, revision int)
	summarize(s *summary, result *stage.Result, staged *staged)
}

// probes is how many changed files are compared with the ledger at once.
const probes = 16

// selection is what a batch's inputs come to, by the ledger.
type selection struct {
	// urls are what the ledger was asked about, and entries its answer.
	urls    []string
	entries warehouse.Entries
	// likeness is what else the files may be known by, and lookalikes what the ledger has of that.
	likeness   warehouse.Likeness
	lookalikes warehouse.Entries
	// files and retries are all that the inputs name.
	files   []*file
	retries []*retry
	// pieces are what there is to read, in order of their URLs.
	pieces []piece
	// lostWitness is the table's newest DMS file, if that has been deleted.
	lostWitness string
	// zones are the table's, with what the files show.
	zones zone.Known
	// later are the inputs that wait for a file in slices, and the retries that the batch has no room for.
	later []pending.Input
}

// choose decides, by the ledger, what there is to read.
func (a *attempt) choose(ctx context.Context, inputs []pending.Input) (_ *selection, err error) {
	s := &selection{}
	if s.lostWitness, err = a.lostWitness(ctx); err != nil {
		return nil, err
	}
	files, err := a.readInputs(ctx, s, inputs)
	if err != nil {
		return nil, err
	}
	a.giveTurns(files)
	s.later = append(a.leaveLater(files), s.later...)
	for _, url := range slices.Sorted(maps.Keys(files)) {
		s.urls, s.files = append(s.urls, url), append(s.files, files[url])
	}
	for _, r := range s.retries {
		s.urls = append(s.urls, r.url())
	}
	if a.table.Mode == config.Replace { // which reads every file, whatever the ledger has
		s.urls = nil
	}
	if err := s.readLedger(ctx, a.loader.Warehouse, a.view); err != nil {
		return nil, err
	}
	var unknown []*file
	for _, f := range s.files {
		f.past = s.entries[f.url]
		f.revision, f.repeat = len(f.past.loaded()), f.allKnown()
		if !f.repeat {
			unknown = append(unknown, f)
		}
	}
	if err := s.findLookalikes(ctx, a.loader.Warehouse, a.view, unknown); err != nil {
		return nil, err
	}
	s.recognize(unknown)
	s.learnZones(a.view.Table().Memory.Zones, unknown)
	if err := s.compareFiles(ctx); err != nil {
		return nil, err
	}
	if err := a.rankParts(ctx, s.files, inputs); err != nil {
		return nil, err
	}
	if err := a.planSlices(ctx, s.files); err != nil {
		return nil, err
	}
	s.pickPieces()
	if err := a.followMoves(ctx, s.retries); err != nil {
		return nil, err
	}
	if err := a.findEarlierRejects(ctx, s.files); err != nil {
		return nil, err
	}
	return s, a.markOvertaken(ctx, s.files)
}

// readInputs gives the selection its retries, and returns the files that they and the other inputs name.
func (a *attempt) readInputs(ctx context.Context, s *selection, inputs []pending.Input) (map[string]*file, error) {
	if err := CheckRoom(a.table, len(inputs)); err != nil {
		return nil, err
	}
	files, retried := map[string]*file{}, 0
	for _, input := range inputs {
		switch {
		case input.Deleted:
		case input.Rejects == "":
			a.announce(files, input, false)
		case slices.ContainsFunc(s.retries, func(r *retry) bool { return r.batch == input.Rejects }):
		case len(s.later) > 0:
			s.later = append(s.later, input)
		default:
			r, err := a.readRetry(ctx, input.Rejects)
			if err != nil {
				return nil, err
			}
			retried += len(r.files) + len(r.wholeFiles)
			if retried > MaxFiles && len(s.retries) > 0 && Sliceable(a.table) {
				s.later = append(s.later, input)
				continue
			}
			s.retries = append(s.retries, r)
			for _, whole := range r.wholeFiles {
				whole.MaxRecords = input.MaxRecords
				a.announce(files, whole, true)
			}
		}
	}
	return files, nil
}

// learnZones goes by the new files, and tells all of them.
func (s *selection) learnZones(known zone.Known, unknown []*file) {
	var announced []source.File
	for _, f := range unknown {
		announced = append(announced, f.announced)
	}
	s.zones = known.Learn(announced)
	for _, f := range s.files {
		f.zones = s.zones
	}
}

// announce joins all the inputs about one file.
func (a *attempt) announce(files map[string]*file, input pending.Input, forced bool) {
	f := files[input.URL]
	if f == nil {
		f = &file{content: a.newContent(input.URL), mode: a.table.FileMode(), fullLoad: envelope.FullLoad(a.table.Envelope, input.URL)}
		files[input.URL] = f
	}
	f.announced, f.captures, f.forced = input.File, input.Captures, f.forced || forced
	f.growing, f.precedent = input.Growing, a.loader.Precedent
	if f.firstSeen.IsZero() {
		f.firstSeen = input.Seen
	}
	f.stamps = append(f.stamps, input.Stamp)
	f.again, f.skip = max(f.again, input.Again), cmp.Or(input.SetAside, f.skip)
	f.input, f.input.Again, f.input.Seen = input, f.again, f.firstSeen
}

func (s *selection) compareFiles(ctx context.Context) error {
	group, probing := errgroup.WithContext(ctx)
	group.SetLimit(probes)
	for _, f := range s.files {
		if !f.repeat && len(f.past)+len(f.copies)+len(f.rotatedFrom) > 0 {
			group.Go(func() error { return f.compare(probing) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return keepOneCopy(ctx, s.files)
}

func (s *selection) pickPieces() {
	for _, f := range s.files {
		if !f.unread() {
			s.pieces = append(s.pieces, f)
		}
	}
	// A retry that the ledger has was done by an earlier batch.
	s.retries = slices.DeleteFunc(s.retries, func(r *retry) bool { return len(s.entries[r.url()]) > 0 })
	for _, r := range s.retries {
		for _, f := range r.files {
			s.pieces = append(s.pieces, f)
		}
	}
	slices.SortStableFunc(s.pieces, func(x, y piece) int {
		urlX, revisionX := x.name()
		urlY, revisionY := y.name()
		return cmp.Or(cmp.Compare(urlX, urlY), cmp.Compare(revisionX, revisionY))
	})
}

// summarize adds up the batch as it stands.
func (s *selection) summarize(staged *staged) *summary {
	sum := &summary{}
	sum.entries, sum.files = slices.Grow(sum.entries, len(s.pieces)), slices.Grow(sum.files, len(s.files))
	for _, f := range s.files {
		if f.unread() {
			f.summarizeUnread(sum)
		}
	}
	for _, r := range s.retries {
		r.summarize(sum)
	}
	listed := map[holding]bool{}
	for i, p := range s.pieces {
		before := len(sum.rejects)
		p.summarize(sum, staged.batch.Files[i], staged)
		if staged.batch.Targets[0].Table.Mode != config.Upsert {
			sum.listPlaces(p, sum.rejects[before:], listed)
		}
	}
	rememberTwins(sum, s.files)
	sum.left = append(sum.left, s.later...)
	return sum
}
