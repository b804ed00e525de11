package source

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// FirehoseErrors is the folder in which the stack's delivery streams put what they couldn't deliver.
const FirehoseErrors = "firehose-errors"

// Ignored says whether a slash-separated name within a source is never data: a folder, something
// hidden (.penstock included), a writer's temporary, marker or side file, or Firehose's error output.
func Ignored(name string) bool {
	parts := strings.Split(name, "/")
	last := len(parts) - 1
	return slices.ContainsFunc(parts, hidden) || slices.ContainsFunc(parts[:last], ignoredFolder) || ignoredFile(parts[last])
}

// SuccessMarker is what Hadoop and Spark write once a folder is whole.
const SuccessMarker = "_SUCCESS"

// IsMarker says whether a name is Ignored only for being a SuccessMarker.
func IsMarker(name string) bool {
	folder, base := path.Split(name)
	return base == SuccessMarker && !Ignored(folder+"part")
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

// firehoseErrors are the types of error that Firehose names a folder after. A user's own
// payments-failed/ is data, so they are listed one by one.
var firehoseErrors = []string{
	"processing-failed", "format-conversion-failed", "decompression-failed", "metadata-extraction-failed",
	"dynamic-partitioning-failed", "deaggregation-failed", "elasticsearch-failed", "AmazonOpenSearchService-failed",
	"AmazonOpenSearchServerless-failed", "splunk-failed", "http-endpoint-failed", "snowflake-failed", "iceberg-failed",
}

func ignoredFolder(name string) bool {
	switch name {
	case FirehoseErrors, "_temporary", "_spark_metadata", "__MACOSX", "CloudTrail-Digest", "cost_and_usage_data_status":
		return true
	}
	// Firehose adds its error type to a prefix as it is, with or without a slash between.
	return strings.HasSuffix(name, "-failed") && slices.ContainsFunc(firehoseErrors, func(kind string) bool { return strings.HasSuffix(name, kind) })
}

// sideSuffixes end the names of what Athena and cost reports write beside their data. Manifests are
// told by their contents, when they are read.
var sideSuffixes = []string{".csv.metadata", ".txt.metadata", "-RedshiftCommands.sql", "-create-table.sql"}

// isAthenaMetadata recognises a query's id with .metadata, which is binary.
func isAthenaMetadata(name string) bool {
	id, ok := strings.CutSuffix(name, ".metadata")
	return ok && hasShape(id, "ffffffff-ffff-ffff-ffff-ffffffffffff")
}

func ignoredFile(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".swp", "._copying_":
		return true
	}
	switch name {
	case "", SuccessMarker, "_metadata", "_common_metadata", "_started", "Thumbs.db", "desktop.ini",
		"crawler-cfn.yml", "aws-programmatic-access-test-object", "ELBAccessLogTestFile":
		return true
	}
	if isAthenaMetadata(name) || slices.ContainsFunc(sideSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
		return true
	}
	return strings.HasSuffix(name, "~") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "_$folder$") ||
		strings.HasPrefix(name, "_started_") || strings.HasPrefix(name, "_committed_")
}

// Arrival is the time in a Firehose or DMS name, read as UTC, else the modification time or what stands in for it.
func (f File) Arrival() time.Time {
	name := path.Base(filepath.ToSlash(f.URL))
	if _, at, ok := FirehoseParts(name); ok {
		return at
	}
	if at, ok := dmsTime(name); ok {
		return at
	}
	return cmp.Or(f.Seen, f.Modified)
}

// FirehoseName is the last part of a URL if Firehose made it, and otherwise empty. No two deliveries have the same.
func FirehoseName(url string) string {
	name := path.Base(filepath.ToSlash(url))
	if _, _, ok := FirehoseParts(name); !ok {
		return ""
	}
	return name
}

// SortByArrival orders items by their files' arrival, and then by URL. It parses each name only once.
func SortByArrival[T any](items []T, file func(T) File) {
	type dated struct {
		item    T
		url     string
		arrival time.Time
	}
	all := make([]dated, len(items))
	for i, item := range items {
		all[i] = dated{item, file(item).URL, file(item).Arrival()}
	}
	slices.SortStableFunc(all, func(a, b dated) int { return cmp.Or(a.arrival.Compare(b.arrival), cmp.Compare(a.url, b.url)) })
	for i := range all {
		items[i] = all[i].item
	}
}

// FirehoseParts reads stream-version-yyyy-MM-dd-HH-mm-ss-uuid, with any extension. The stream comes with its version.
func FirehoseParts(url string) (stream string, named time.Time, isFirehose bool) {
	name := path.Base(filepath.ToSlash(url))
	const (
		layout = "-2006-01-02-15-04-05"
		shape  = "9-9999-99-99-99-99-99-ffffffff-ffff-ffff-ffff-ffffffffffff"
	)
	for start := len(name) - len(shape); start >= 0; start-- {
		if hasShape(name[start:start+len(shape)], shape) {
			at, err := time.Parse(layout, name[start+1:][:len(layout)])
			return name[:start+1], at, err == nil
		}
	}
	return "", time.Time{}, false
}

// dmsTime reads yyyyMMdd-HHmmss, three or four digits of a second, and an extension. With
// PreserveTransactions, the name begins with CDC_TXN- and has no dash after the day.
func dmsTime(name string) (time.Time, bool) {
	stem, _, _ := strings.Cut(name, ".")
	if digits, ok := strings.CutPrefix(stem, "CDC_TXN-"); ok && len(digits) > 8 {
		stem = digits[:8] + "-" + digits[8:]
	}
	if !hasShape(stem, "99999999-999999999") && !hasShape(stem, "99999999-9999999999") {
		return time.Time{}, false
	}
	const layout = "20060102-150405"
	at, err := time.Parse(layout, stem[:len(layout)]+"."+stem[len(layout):])
	return at, err == nil
}

// hasShape matches text against a shape in which 9 is a digit and f a hexadecimal one.
func hasShape(text, shape string) bool {
	if len(text) != len(shape) {
		return false
	}
	for i := range len(shape) {
		c := text[i]
		digit := '0' <= c && c <= '9'
		hex := digit || 'a' <= c && c <= 'f'
		fits := c == shape[i] || shape[i] == '9' && digit || shape[i] == 'f' && hex
		if !fits {
			return false
		}
	}
	return true
}
