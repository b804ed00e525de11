package decode

import (
	"archive/zip"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/penstock/penstock/shared/read/limit"
	"github.com/penstock/penstock/shared/value/record"
)

const zipEncrypted = 0x1

func isZip(head []byte) bool {
	return hasPrefixAt(head, 0, "PK\x03\x04") || hasPrefixAt(head, 0, "PK\x05\x06")
}

// readZip reads an archive's entries as one file, whose lines and offsets run on from each to the next.
func (f *file) readZip(r io.ReaderAt, size int64, layers int, emit record.Emit) error {
	directory := &limitedReaderAt{r: r, left: limit.ZipDirectory}
	archive, err := zip.NewReader(directory, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		if directory.left < 0 {
			return badFile("the zip archive's list of files is above the limit of %d MB: split the archive", limit.ZipDirectory>>20)
		}
		return badFile("the zip archive is cut off or damaged: send the file again")
	}
	directory.left = math.MaxInt64 // the limit is on the directory alone
	inflater := flate.NewReader(nil)
	archive.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		_ = inflater.(flate.Resetter).Reset(r, nil)
		return inflater
	})
	if slices.ContainsFunc(archive.File, isOfficePart) {
		return f.readWorkbook(archive, emit)
	}
	joined := f.newJoiner(emit)
	for _, entry := range archive.File {
		err := joined.read("zip", entry.Name, func() error {
			r, err := openEntry(entry)
			if err != nil {
				return err
			}
			defer r.Close()
			return f.readUnpacked(entry.Name, "zip", r, layers, joined.emit)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func isOfficePart(entry *zip.File) bool {
	return strings.EqualFold(entry.Name, "[Content_Types].xml") || entry.Name == "mimetype"
}

func openEntry(entry *zip.File) (io.ReadCloser, error) {
	if entry.Flags&zipEncrypted != 0 {
		return nil, badFile("it is encrypted: send the archive without a password")
	}
	r, err := entry.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, badFile("it is compressed by method %d, which can't be read: zip it again with Deflate, or use gzip", entry.Method)
	} else if err != nil {
		return nil, damaged("zip", err)
	}
	return r, nil
}

// limitedReaderAt fails once too much has been read. It bounds a zip's directory, which is held in memory.
type limitedReaderAt struct {
	r    io.ReaderAt
	left int64
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= int64(len(p))
	if r.left < 0 {
		return 0, errBlockSize
	}
	return r.r.ReadAt(p, offset)
}
