package decode

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"

	"github.com/penstock/penstock/shared/value/record"
)

const tarBlock = 512

func isTar(head []byte) bool {
	return len(head) >= tarBlock && (hasPrefixAt(head, 257, "ustar\x00") || hasPrefixAt(head, 257, "ustar  \x00"))
}

// readTar reads an archive's entries as one file, and those of any archives that are joined to it.
func (f *file) readTar(w *window, layers int, emit record.Emit) error {
	joined := f.newJoiner(emit)
	for len(w.unread) > 0 {
		if err := f.readTarEntries(w, layers, &joined); err != nil {
			return err
		}
		if err := skipZeros(w); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) readTarEntries(r io.Reader, layers int, joined *joiner) error {
	archive := tar.NewReader(mustGoOn{r})
	for {
		entry, err := archive.Next()
		switch {
		case err == io.EOF: //nolint:errorlint // Only the bare value ends a stream.
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return damaged("tar", err)
		case entry.Size == 0 || entry.Typeflag == tar.TypeXGlobalHeader: // links and folders have no size
			continue
		}
		err = joined.read("tar", entry.Name, func() error { return f.readUnpacked(entry.Name, "tar", archive, layers, joined.emit) })
		if err != nil {
			return err
		}
	}
}

// mustGoOn fails at the end of a stream. The library would take an archive that is cut off between
// two entries for a whole one, which ends in blocks of zeros.
type mustGoOn struct{ r io.Reader }

func (m mustGoOn) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	switch {
	case err != io.EOF:
		return n, err
	case n > 0:
		return n, nil
	}
	return 0, io.ErrUnexpectedEOF
}

// skipZeros passes an archive's padding.
func skipZeros(w *window) error {
	for {
		w.advance(len(w.unread) - len(bytes.TrimLeft(w.unread, "\x00")))
		if len(w.unread) > 0 || w.eof {
			return nil
		}
		if err := w.fill(); err != nil {
			return err
		}
	}
}
