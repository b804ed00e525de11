package redshift

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/state"
	"github.com/penstock/penstock/shared/state/store"
	"github.com/penstock/penstock/shared/warehouse"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/merge"
)

const (
	manifestName = "manifest.json"
	uploads      = 8
)

// upload is rows in S3, behind a manifest.
type upload struct {
	prefix string
	// parts counts those that rows were dealt to, and objects what was stored.
	parts, objects int
	// superseded counts the rows that were left out as pointless.
	rows, superseded int64
	settled          bool
}

func (u upload) manifest() string { return u.prefix + manifestName }

func (u upload) part(number int) string { return fmt.Sprintf("%spart-%04d.csv.gz", u.prefix, number) }

type manifest struct {
	Entries []manifestEntry `json:"entries"`
}

type manifestEntry struct {
	URL string `json:"url"`
	// Mandatory is false by default, and COPY then passes over a part that is missing.
	Mandatory bool `json:"mandatory"`
}

// stagedPrefix has only characters that need no escaping in a URL.
func stagedPrefix(feed catalog.Feed) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.TrimSuffix(feed.Ledger.Table, "_ledger"))
	return state.Staged + name + "/"
}

func (d Driver) url(key string) string {
	if !d.inS3() {
		return "s3://STATE-BUCKET/" + key
	}
	return d.State.URL(key)
}

func (d Driver) inS3() bool { return d.State != nil && source.IsS3(d.State.URL(state.Staged)) }

// newUpload has a folder of its own, which Close empties.
func (m *merger) newUpload() upload {
	u := upload{prefix: stagedPrefix(m.feed) + strings.ToLower(rand.Text()[:12]) + "/"}
	m.prefixes = append(m.prefixes, u.prefix)
	return u
}

// upload stages the rows that keep is true of, or all if it is nil.
func (m *merger) upload(ctx context.Context, format csvFormat, keep func(merge.Seq) bool) (upload, error) {
	u := m.newUpload()
	u.parts = countParts(m.Rows.Size(), m.slices, runtime.GOMAXPROCS(0))
	keys, err := m.driver.putParts(ctx, &u, m.open(), format, keep)
	if err != nil {
		return u, err
	}
	u.objects = len(keys) + 1
	return u, m.putManifest(ctx, u, keys)
}

// putParts stores an upload's parts, fills in its counts, and gives the keys of those that have rows.
func (d Driver) putParts(ctx context.Context, u *upload, rows merge.Cursor, format csvFormat, keep func(merge.Seq) bool) (keys []string, err error) {
	parts := make([]part, u.parts)
	defer func() {
		for i := range parts {
			parts[i].file.Close()
		}
	}()
	if u.rows, err = writeParts(ctx, parts, rows, keep, format); err != nil {
		return nil, err
	}
	u.settled, u.superseded = rows.Settled(), rows.Superseded()
	group, putting := errgroup.WithContext(ctx)
	group.SetLimit(uploads)
	for i := range parts {
		if p := &parts[i]; p.file.Size() > 0 {
			keys = append(keys, u.part(i))
			group.Go(func() error {
				if err := p.finish(); err != nil {
					return err
				}
				_, err := d.State.Put(putting, u.part(i), io.NewSectionReader(&p.file, 0, p.file.Size()), store.Condition{})
				return notUploaded(err)
			})
		}
	}
	return keys, group.Wait()
}

func (m *merger) putManifest(ctx context.Context, u upload, parts []string) error {
	if len(parts) == 0 {
		return nil
	}
	var listed manifest
	for _, key := range parts {
		listed.Entries = append(listed.Entries, manifestEntry{URL: m.driver.url(key), Mandatory: true})
	}
	_, err := store.PutJSON(ctx, m.driver.State, u.manifest(), listed, store.Condition{})
	return notUploaded(err)
}

func notUploaded(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", merge.ErrNotUploaded, err)
}

// RemoveStaged also removes what dead loaders left. A live one that loses its parts to it stages them again.
func (d Driver) RemoveStaged(ctx context.Context, feed catalog.Feed) error {
	return d.remove(ctx, stagedPrefix(feed))
}

func (d Driver) remove(ctx context.Context, prefix string) error {
	keys, err := d.list(ctx, prefix)
	if err != nil {
		return err
	}
	return d.State.Delete(ctx, keys...)
}

func (d Driver) list(ctx context.Context, prefix string) (keys []string, _ error) {
	for object, err := range d.State.List(ctx, prefix, "") {
		if err != nil {
			return nil, err
		}
		keys = append(keys, object.Key)
	}
	return keys, nil
}

// checkStillStaged turns a COPY's error into ErrChanged if another loader has removed any of the upload.
func (m *merger) checkStillStaged(ctx context.Context, u upload, cause error) error {
	keys, err := m.driver.list(ctx, u.prefix)
	if err == nil && len(keys) < u.objects {
		return warehouse.ErrChanged
	}
	return errors.Join(cause, err)
}
