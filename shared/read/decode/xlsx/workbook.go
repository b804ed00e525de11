// Package xlsx reads the cells of an Excel workbook's sheets, as they are stored, one row at a time.
//
// It walks the XML itself, with encoding/xml. excelize streams only a cell's text, without its type or
// style, and takes damaged XML for the end of the sheet.
package xlsx

import (
	"io"
	"path"
	"strings"

	"github.com/penstock/penstock/shared/value/record"
)

// Open gives the unpacked bytes of a part of the workbook's zip archive, or nil if there is no such part.
type Open func(name string) (io.ReadCloser, error)

// Workbook is an open workbook.
type Workbook struct {
	// Sheets are in the order of their tabs. Charts are left out.
	Sheets []Sheet

	open     Open
	from1904 bool
	styles   []style
	shared   sharedStrings
}

// Sheet is one sheet of cells.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// maxParts bounds the sheets, relationships and styles that are held in memory.
const maxParts = 100_000

// Read reads all of a workbook but its sheets. The caller closes it, even after an error.
func (b *Workbook) Read(open Open) error {
	b.open = open
	root, err := b.relationships("")
	if err != nil {
		return err
	}
	main := root.partOfType("officeDocument")
	if path.Ext(main) == ".bin" {
		return refuse("the file is a binary Excel workbook (.xlsb), which can't be loaded: save it as .xlsx or CSV")
	}
	related, err := b.relationships(main)
	if err != nil {
		return err
	}
	if related.partOfType("worksheet") == "" {
		return refuse("the file is an Office document, but not an Excel workbook (.xlsx): save it as one, or leave it out of the table's `files`")
	}
	if err := b.readSheetList(main, related); err != nil {
		return err
	}
	if err := b.readStyles(related.partOfType("styles")); err != nil {
		return err
	}
	return b.readSharedStrings(related.partOfType("sharedStrings"))
}

// Close frees the workbook's temporary file.
func (b *Workbook) Close() { b.shared.spilled.Close() }

func (b *Workbook) readSheetList(main string, related relationships) error {
	return b.walk(main, func(p *parser) {
		for p.next() {
			switch p.opened {
			case "workbookPr":
				b.from1904 = b.from1904 || isTrue(p.attribute("date1904"))
			case "sheet":
				state := p.attribute("state")
				if r := related[p.attribute("id")]; r.kind == "worksheet" {
					b.Sheets = append(b.Sheets, Sheet{Name: p.attribute("name"), Hidden: state != "" && state != "visible", part: r.part})
				}
				p.check(len(b.Sheets) <= maxParts)
			}
		}
	})
}

// relationships are the parts that one part refers to, by their ids.
type relationships map[string]struct{ kind, part string }

func (all relationships) partOfType(kind string) (part string) {
	for _, r := range all {
		if r.kind == kind {
			part = max(part, r.part) // the same one each time
		}
	}
	return part
}

func (b *Workbook) relationships(of string) (relationships, error) {
	folder, name := path.Split(of)
	all := relationships{}
	return all, b.walk(folder+"_rels/"+name+".rels", func(p *parser) {
		for p.next() {
			if p.opened != "Relationship" {
				continue
			}
			target, absolute := strings.CutPrefix(p.attribute("Target"), "/")
			if !absolute {
				target = path.Join(folder, target)
			}
			all[p.attribute("Id")] = struct{ kind, part string }{path.Base(p.attribute("Type")), target}
			p.check(len(all) <= maxParts)
		}
	})
}

func isTrue(text string) bool { return text == "1" || text == "true" }

func refuse(reason string) error { return &record.BadFileError{Reason: reason} }
