// Package partition reads the name=value folders in which Hive, Spark, Athena and UNLOAD keep the
// values that all of a file's records share.
package partition

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/penstock/penstock/shared/value/record"
)

// captureName is one that no pattern can use. As a capture, a file's folders stay with it in the queue
// and in its rejects, where the source's root is no longer known.
const captureName = "$folders"

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// Capture adds a file's name=value folders to its captures. name is slash-separated, and starts below the
// source's root.
func Capture(captures map[string]string, name string) map[string]string {
	folders := Folders(name)
	if folders == "" {
		return captures
	}
	all := map[string]string{captureName: folders}
	maps.Copy(all, captures)
	return all
}

// Folders gives the name=value folders of a slash-separated name, joined by slashes.
func Folders(name string) string {
	folders := slices.DeleteFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool { return !Is(folder) })
	return strings.ToValidUTF8(strings.Join(folders, "/"), "\uFFFD")
}

// Within adds the Folders of an archive's entry to the archive's captures.
func Within(captures map[string]string, folders string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, captures)
	all[captureName] = path.Join(captures[captureName], folders)
	return all
}

// Is says whether a folder's name has the form name=value.
func Is(folder string) bool {
	name, value, found := strings.Cut(folder, "=")
	return found && name != "" && !strings.HasPrefix(value, "=") // Base64 may end in ==
}

// Fields gives the captured folders, decoded, from the outermost on. Of two with one name, the inner counts.
func Fields(captures map[string]string) (fields []record.Field) {
	if captures[captureName] == "" {
		return nil
	}
	for folder := range strings.SplitSeq(captures[captureName], "/") {
		name, value, _ := strings.Cut(folder, "=")
		field := record.Field{Name: unescape(name)}
		if value != "" && value != hiveNull {
			field.Value = record.Value{Kind: record.Cell, Text: []byte(unescape(value))}
		}
		fields = slices.DeleteFunc(fields, func(outer record.Field) bool { return outer.Name == field.Name })
		fields = append(fields, field)
	}
	return fields
}

// unescape leaves text as it is if its writer plainly escaped nothing, as in 100%.
func unescape(text string) string {
	decoded, err := url.PathUnescape(text)
	if err != nil || !utf8.ValidString(decoded) {
		return text
	}
	return decoded
}
