package load

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/penstock/penstock/shared/source"
	"github.com/penstock/penstock/shared/sys/delay"
)

// A local file, unlike an object, can be seen while it is being written.
const (
	// moment is how long a file must be left alone for its writer to count as done.
	moment = 2 * time.Second
	// patience is how long a batch waits for that.
	patience  = 2 * moment
	restPoll  = 50 * time.Millisecond
	clockTick = 100 * time.Millisecond // a write this soon after another may leave the times as they were
)

// errRestless means that a file is being overwritten, and there is no telling when it will be whole.
var errRestless = fmt.Errorf("%w while it is being overwritten", source.ErrUnreadable)

func changedAMomentAgo(file source.File) bool {
	return file.Seen.IsZero() && time.Since(file.Modified).Abs() < moment
}

// look notes which file has the name now. If its last line is still being written, it waits for that
// until the deadline, and then leaves the line for a later batch.
func (f *file) look(ctx context.Context, deadline time.Time) error {
	for {
		body, now, err := f.files.Open(ctx, f.url)
		if err != nil {
			return nil // the reading meets the error again, and deals with it
		}
		local, isLocal := body.(*source.Local)
		unfinished := isLocal && !f.growing && changedAMomentAgo(now) && source.FinishedLines(local, now.Size) < now.Size
		_ = body.Close()
		f.looked = now
		if !unfinished {
			return nil
		}
		if time.Now().After(deadline) {
			f.growing = true
			return nil
		}
		if !delay.Sleep(ctx, restPoll) {
			return ctx.Err()
		}
	}
}

// leaveLastLine describes a file that is being written as it was at its last line end. To the ledger
// it has then grown, whether or not more is written.
func (c *content) leaveLastLine(local *source.Local, now source.File) source.File {
	writtenSinceLook := c.looked.Stamp != "" && c.looked.Size != now.Size
	if !c.growing && !writtenSinceLook {
		return now
	}
	finished := source.FinishedLines(local, now.Size)
	c.leftOut = now.Size - finished
	if c.leftOut > 0 {
		stamp := source.ParseStamp(now.Stamp)
		stamp.Size = finished
		now.Size, now.Stamp = finished, stamp.String()
	}
	return now
}

// checkUnspliced makes sure that the bytes that were read were all in the file at one time.
func (r *reading) checkUnspliced(local *source.Local) error {
	now, err := local.Stat()
	if err != nil {
		return err
	}
	if now.Stamp == r.opened.Stamp && !r.justChanged {
		return nil
	}
	writtenInPlace := now.Size <= r.opened.Size && !now.Modified.Equal(r.opened.Modified)
	if !writtenInPlace && !r.inPlace.wasRead() {
		hash := sha256.New()
		if _, err := io.Copy(hash, io.NewSectionReader(local, 0, r.hashed)); err != nil {
			return err
		}
		if hex.EncodeToString(hash.Sum(nil)) == r.sum() {
			return nil
		}
	}
	return r.awaitWriter(local)
}

// inPlace reads a local file apart from its digest, so only an unchanged stamp shows that both had the same bytes.
type inPlace struct {
	file *source.Local
	read atomic.Bool
}

func (p *inPlace) ReadAt(to []byte, offset int64) (int, error) {
	p.read.Store(true)
	return p.file.ReadAt(to, offset)
}

func (p *inPlace) wasRead() bool { return p != nil && p.read.Load() }

// awaitWriter waits for whoever is overwriting the file, since another reading now would be no better.
func (r *reading) awaitWriter(local *source.Local) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		now, err := local.Stat()
		if err != nil || !changedAMomentAgo(now) || !delay.Sleep(r.ctx, restPoll) {
			return errors.Join(err, r.ctx.Err(), fmt.Errorf("%s: %w", r.content.url, errRewritten))
		}
	}
	return fmt.Errorf("%s %w", r.content.url, errRestless)
}
