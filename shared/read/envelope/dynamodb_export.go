package envelope

import (
	"strings"
	"time"

	"github.com/penstock/penstock/shared/value/nested"
	"github.com/penstock/penstock/shared/value/record"
)

// ExportSummaryName is the name of the manifest that has an export's time.
const ExportSummaryName = "manifest-summary.json"

// ExportSummary is the URL of the manifest that would say when a full export's data file was taken. It
// is empty for a file that can't be one.
func ExportSummary(fileURL string) string {
	folder := fileURL[:len(fileURL)-len(baseName(fileURL))]
	for _, data := range []string{"/data/", `\data\`} {
		if export, ok := strings.CutSuffix(folder, data); ok {
			return export + data[:1] + ExportSummaryName
		}
	}
	return ""
}

// isExportManifest recognises the files that describe an export.
func isExportManifest(fileURL string) bool {
	name, _, _ := strings.Cut(baseName(fileURL), ".")
	return name == "manifest-summary" || name == "manifest-files"
}

func (d *dynamoDB) unwrapExport(r *record.Record) error {
	if item, _ := field(r, "Item"); isObject(item) {
		return d.unwrapItem(item)
	}
	metadata, _ := field(r, "Metadata")
	if keys, _ := field(r, "Keys"); isObject(keys) && isObject(metadata) {
		return d.unwrapWrite(r, metadata, keys)
	}
	return d.row.reject(record.Fault{Reason: "it has no dynamodb.Keys, Item or Keys, so it is not a DynamoDB change or export; check `envelope` and `files`"})
}

// unwrapItem takes a row of a full export. It holds no time of its own.
func (d *dynamoDB) unwrapItem(item record.Value) error {
	d.row.position().Log, d.row.out.At = record.ItemStream, d.exported
	if d.exported.IsZero() {
		d.row.out.At = time.Unix(0, 0).UTC()
	}
	return d.unwrapImage(item, record.Value{})
}

// unwrapWrite takes a row of an incremental export: an item's last write, which without a new image
// is a delete.
func (d *dynamoDB) unwrapWrite(r *record.Record, metadata, keys record.Value) error {
	var micros int64
	var dated bool
	for w := nested.Walk(nested.Container(metadata)); w.Next(); {
		if string(d.row.json.String(w.Key)) != "WriteTimestampMicros" {
			continue
		}
		v := d.row.json.Value(w.Value)
		if isObject(v) {
			v, _ = d.plain(v.Text)
		}
		micros, dated = integer(v)
	}
	if !dated {
		return d.row.reject(record.Fault{Column: "Metadata", Reason: "it has no WriteTimestampMicros, so the change can't be put in order; check what rewrites the export"})
	}
	d.row.position().Log, d.row.out.At = record.ItemStream, time.UnixMicro(micros).UTC()
	image, _ := field(r, "NewImage")
	if !isObject(image) {
		d.row.out.Delete, image = true, keys
		if old, _ := field(r, "OldImage"); isObject(old) {
			image = old
		}
	}
	return d.unwrapImage(image, keys)
}
