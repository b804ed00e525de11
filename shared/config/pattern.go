package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// capture matches a {name} in a pattern, a table's name or a `from`.
var capture = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{([A-Za-z_]\w*)\}`) })

var patternToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\\.|\*\*/?|\{[^{}/]*\}|\[[^\]/]+\]|.`)
})

func captureNames(s string) []string {
	var names []string
	for _, parts := range capture().FindAllStringSubmatch(s, -1) {
		names = append(names, parts[1])
	}
	return names
}

// compilePattern turns one of `files`, without its !, into an expression that names its captures.
func compilePattern(pattern string) (*regexp.Regexp, error) {
	if pattern == "" || pattern[0] == '/' || strings.Contains(pattern, "://") || strings.HasPrefix(pattern, "./") || strings.HasPrefix(pattern, "../") {
		return nil, errors.New("write it as a name within the source, such as orders/**")
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	var expression strings.Builder
	var captured []string
	for _, token := range patternToken().FindAllString(pattern, -1) {
		if names := captureNames(token); names != nil {
			if slices.Contains(captured, names[0]) {
				return nil, fmt.Errorf("it has %s twice: put a * for the second", token)
			}
			captured = append(captured, names[0])
			fmt.Fprintf(&expression, `(?P<%s>[^/]+)`, names[0])
			continue
		}
		part, err := translate(token)
		if err != nil {
			return nil, err
		}
		expression.WriteString(part)
	}
	compiled, err := regexp.Compile(`(?s)^` + expression.String() + `$`)
	if err != nil {
		return nil, errors.New("check the characters in its brackets")
	}
	return compiled, nil
}

func translate(token string) (string, error) {
	switch token {
	case "**/":
		return `(?:.*/)?`, nil
	case "**":
		return `.*`, nil
	case "*":
		return `[^/]*`, nil
	case "?":
		return `[^/]`, nil
	case "{", "}", "[", `\`:
		return "", fmt.Errorf(`its %s is unmatched: put a \ before it if it is part of the name`, token)
	}
	switch token[0] {
	case '\\':
		return regexp.QuoteMeta(token[1:]), nil
	case '[':
		set := regexp.QuoteMeta(token[1 : len(token)-1])
		if negated, ok := strings.CutPrefix(set, "!"); ok {
			set = "^" + negated + "/"
		}
		return "[" + set + "]", nil
	case '{':
		if !strings.Contains(token, ",") || strings.ContainsAny(token, "*?") {
			return "", fmt.Errorf("%s is neither a capture such as {table} nor plain choices such as {csv,json}", token)
		}
		return "(?:" + strings.ReplaceAll(regexp.QuoteMeta(token[1:len(token)-1]), ",", "|") + ")", nil
	}
	return regexp.QuoteMeta(token), nil
}

// compiledPatterns only saves work. It isn't the Config's, as flags and remembered settings bring patterns too.
var compiledPatterns sync.Map

// compiledOnce gives nil for a pattern that is wrong.
func compiledOnce(pattern string) *regexp.Regexp {
	if known, ok := compiledPatterns.Load(pattern); ok {
		return known.(*regexp.Regexp)
	}
	expression, _ := compilePattern(pattern)
	compiledPatterns.Store(pattern, expression)
	return expression
}

// matchFiles reports whether one of the patterns includes a file, and whether one excludes it.
func (c *Config) matchFiles(patterns []string, file string) (captures map[string]string, included, excluded bool) {
	for _, pattern := range patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		expression := compiledOnce(pattern)
		if expression == nil {
			continue // Parse refuses such a pattern
		}
		found := expression.FindStringSubmatch(file)
		switch {
		case found != nil && excludes:
			return nil, false, true
		case found != nil && !included:
			included, captures = true, named(expression, found)
		}
	}
	return captures, included, false
}

func named(expression *regexp.Regexp, found []string) map[string]string {
	if len(found) == 1 {
		return nil
	}
	captures := make(map[string]string, len(found)-1)
	for i, name := range expression.SubexpNames()[1:] {
		captures[name] = found[i+1]
	}
	return captures
}
