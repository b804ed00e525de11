package stage

import (
	"fmt"

	"github.com/penstock/penstock/shared/config"
	"github.com/penstock/penstock/shared/value/record"
)

// shift looks for signs that a DMS file without a header has other columns than its table, as after the
// source dropped one and added another. The rows that do fit, by chance or by their nulls, would
// otherwise load into the wrong columns.
type shift struct {
	// columns is nil for any other file.
	columns []columnFit
}

type columnFit struct {
	fits, misfits int64
	// fitsSince counts the fits after the first misfit.
	fitsSince int64
}

// begin looks at a file's first record. Under a header, that isn't on the first line.
func (s *shift) begin(l *layout, file Origin, it *item) {
	if it.original.Line != 1 || l.table.Envelope != config.DMS || file.Retry {
		return
	}
	if text := it.original.Text; len(text) > 0 && text[0] != '{' {
		s.columns = make([]columnFit, len(l.columns))
	}
}

func (s *shift) fit(present []*slot) {
	if s.columns == nil {
		return
	}
	for _, slot := range present {
		if c := &s.columns[slot.index]; !slot.null {
			c.fits++
			c.fitsSince += min(c.misfits, 1)
		}
	}
}

func (s *shift) misfit(l *layout, fault *record.Fault) {
	if s.columns == nil || fault.Value == "" {
		return
	}
	if c := l.names.exact[fault.Column]; c != nil {
		s.columns[c.index].misfits++
	}
}

// verdict says why to set the file aside: a column took none of its values, or few from some row on.
func (s *shift) verdict(l *layout, result *Result) string {
	for i, c := range s.columns {
		if c.misfits > 0 && c.fits == 0 || c.misfits > 1 && c.misfits > c.fitsSince {
			return fmt.Sprintf("the file has no header, and its values no longer fit the column %s, so the source's columns may have changed: "+
				"make the table or `columns` match them, or set AddColumnName on the DMS endpoint; the first reject is at %s", l.columns[i].Name, result.FirstReject)
		}
	}
	return ""
}
