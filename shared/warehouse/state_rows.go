package warehouse

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/penstock/penstock/shared/value/coltype"
	"github.com/penstock/penstock/shared/warehouse/catalog"
	"github.com/penstock/penstock/shared/warehouse/session"
)

const (
	// rowBytes is the most that Redshift's VARCHAR holds, and partBytes what fits in that as base64.
	rowBytes, partBytes = 65535, 48_000
	partsPerStatement   = statementBytes / rowBytes
)

// statePart is one row of a state that is too long for one. A short state reads as a part without bytes.
type statePart struct {
	Format int    `json:"format"`
	Part   int    `json:"part"`
	Bytes  []byte `json:"bytes"`
}

func (w *Warehouse) stateColumn() catalog.Column {
	return w.Driver.Column("state", coltype.Type{Kind: coltype.Text, Length: rowBytes}, false)
}

// encode gives the state's rows. Each has the format, so an older release refuses whichever it reads.
func (s State) encode() []string {
	s.Format = Format
	text := marshal(s)
	if len(text) <= rowBytes {
		return []string{string(text)}
	}
	var rows []string
	for part := range slices.Chunk(text, partBytes) {
		rows = append(rows, string(marshal(statePart{Format: Format, Part: len(rows), Bytes: part})))
	}
	return rows
}

// marshal writes JSON in ASCII, which a database of any encoding takes.
func marshal[T State | statePart](value T) []byte {
	text, _ := json.Marshal(value) // these types always marshal
	ascii := make([]byte, 0, len(text))
	for _, letter := range string(text) {
		if letter < utf8.RuneSelf {
			ascii = append(ascii, byte(letter))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, letter) {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return ascii
}

func decodeState(feed catalog.Feed, rows [][]string) (state State, _ error) {
	parts := make([]statePart, len(rows))
	for i, row := range rows {
		err := json.Unmarshal([]byte(row[0]), &parts[i])
		if parts[i].Format > Format {
			return state, Misconfigured("the ledger of %s has format %d, from a newer Penstock: upgrade this one", feed.Name, parts[i].Format)
		}
		if err != nil {
			return state, fmt.Errorf("read %s: %w", feed.State, err)
		}
	}
	slices.SortFunc(parts, func(x, y statePart) int { return cmp.Compare(x.Part, y.Part) })
	var text bytes.Buffer
	for _, part := range parts {
		text.Write(part.Bytes)
	}
	if text.Len() == 0 {
		text.WriteString(rows[0][0])
	}
	if err := json.Unmarshal(text.Bytes(), &state); err != nil {
		return state, fmt.Errorf("read %s: %w", feed.State, err)
	}
	return state, nil
}

// readState fills in all that one statement can tell of a view's ledger.
func (w *Warehouse) readState(ctx context.Context, view *View) error {
	keeping, head := w.Driver.Keeping(), `(SELECT MAX("number") FROM `+catalog.Qualified(view.Feed.Ledger)+")"
	anyRow := ""
	if view.glances && view.Table().Exists() && !view.Table().Intercepted {
		anyRow = ", (SELECT 1 FROM " + catalog.Qualified(view.Table().Name) + " LIMIT 1)"
	}
	rows, err := w.Session.Query(ctx, fmt.Sprintf("SELECT \"state\", %[1]s,\n  (SELECT MAX(batch) FROM %s WHERE \"number\" = %[1]s),\n  %[3]s, %s%s\nFROM %s",
		head, catalog.Qualified(view.Feed.Ledger), keeping.Publishes, keeping.Server, anyRow, catalog.Qualified(view.Feed.State)))
	if err != nil || len(rows) == 0 {
		return err
	}
	first := rows[0]
	view.Head, view.HeadBatch, view.published, view.server = session.Number(first[1]), first[2], first[3] == "t", first[4]
	view.stateRows, view.SeenRows = len(rows), anyRow != "" && first[5] == "1"
	view.State, err = decodeState(view.Feed, rows)
	return err
}

// writeState gives the statements that replace a state of so many rows.
func (w *Warehouse) writeState(feed catalog.Feed, storedRows int, state State) (statements []string) {
	table, rows := catalog.Qualified(feed.State), state.encode()
	if storedRows == 1 && len(rows) == 1 {
		return []string{fmt.Sprintf(`UPDATE %s SET "state" = %s`, table, w.Driver.Literal(rows[0]))}
	}
	if storedRows > 0 {
		statements = append(statements, "DELETE FROM "+table)
	}
	for some := range slices.Chunk(rows, partsPerStatement) {
		values := make([]string, len(some))
		for i, row := range some {
			values[i] = "(" + w.Driver.Literal(row) + ")"
		}
		statements = append(statements, fmt.Sprintf(`INSERT INTO %s ("state") VALUES %s`, table, strings.Join(values, ", ")))
	}
	return statements
}
