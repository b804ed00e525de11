package source

import (
	"strconv"
	"strings"
	"time"
)

// LocalStamp is what a local file's Stamp is made of. Ledgers hold its text.
type LocalStamp struct {
	Size int64
	// Modified and Changed are the modification time and the inode's change time, in nanoseconds.
	Modified, Changed int64
	// Inode is zero on a system that has none.
	Inode uint64
}

func (s LocalStamp) String() string {
	text := strconv.AppendInt(make([]byte, 0, 80), s.Size, 16)
	text = strconv.AppendInt(append(text, '-'), s.Modified, 16)
	if s.Inode != 0 {
		text = strconv.AppendInt(append(text, '-'), s.Changed, 16)
		text = strconv.AppendUint(append(text, '-'), s.Inode, 16)
	}
	return string(text)
}

// ParseStamp gives the zero LocalStamp for an ETag, or a stamp without an inode.
func ParseStamp(stamp string) LocalStamp {
	if strings.Count(stamp, "-") != 3 {
		return LocalStamp{}
	}
	var numbers [4]uint64
	for i := range numbers {
		var part string
		part, stamp, _ = strings.Cut(stamp, "-")
		n, err := strconv.ParseUint(part, 16, 64)
		if err != nil {
			return LocalStamp{}
		}
		numbers[i] = n
	}
	return LocalStamp{Size: int64(numbers[0]), Modified: int64(numbers[1]), Changed: int64(numbers[2]), Inode: numbers[3]}
}

// Unwritten says whether two stamps are of one inode, with no write between them. A rename or a link is no write.
func (s LocalStamp) Unwritten(later LocalStamp) bool {
	s.Changed = later.Changed
	return s == later && s.Inode != 0
}

// clockSkew is how far the clock of S3, or of a file server, may be ahead of ours.
const clockSkew = 15 * time.Minute

// noteFutureTime sets Seen if the modification time is later than the file can have been written.
// storeClock is the latest time that the file's own store is known to have reached.
func (f *File) noteFutureTime(storeClock time.Time) {
	now := time.Now().UTC()
	if f.Modified.After(now) && (f.Modified.After(storeClock) || f.Modified.After(now.Add(clockSkew))) {
		f.Seen = now
	}
}
