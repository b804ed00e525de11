package source

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var plainExtension = regexp.MustCompile(`^\.[A-Za-z]\w*$`)

// splitRotated takes apart app.log.1 and app.log-20260304, and the same with the number before an extension.
// The number is empty for any other name.
func splitRotated(name string) (stem, separator, number, extension string) {
	extension = filepath.Ext(name)
	if !plainExtension.MatchString(extension) {
		extension = ""
	}
	name = strings.TrimSuffix(name, extension)
	for at := max(len(strings.TrimRight(name, "0123456789_.-")), 1); at+1 < len(name); at++ {
		if (name[at] == '.' || name[at] == '-') && unicode.IsDigit(rune(name[at+1])) {
			return name[:at], name[at : at+1], name[at+1:], extension
		}
	}
	return "", "", "", ""
}

// EarlierNames are the paths that a local file may have had before it was rotated, going by its name alone.
func EarlierNames(path string) []string {
	if IsS3(path) {
		return nil
	}
	plain, compressed := strings.CutSuffix(path, ".gz")
	folder, name := filepath.Split(plain)
	stem, separator, number, extension := splitRotated(name)
	if number == "" {
		return nil
	}
	stem = folder + stem
	names := []string{stem + extension}
	if !compressed {
		return names
	}
	if extension != "" { // orders-7.csv.gz is how producers name any file
		return nil
	}
	if n, err := strconv.Atoi(number); err == nil && n > 0 {
		names = append(names, stem+separator+strconv.Itoa(n-1))
	}
	return append(names, plain)
}
