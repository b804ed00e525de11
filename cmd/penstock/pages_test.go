package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/fakes/standin"
	"github.com/penstock/penstock/internal/testkit/manual"
	"github.com/penstock/penstock/internal/testkit/rig"
	"github.com/penstock/penstock/shared/config"
)

func TestThePagesExamplesRun(t *testing.T) {
	for _, page := range []string{"history", "numbering", "data-checks", "step-logs", "distribution-and-sort-keys", "upkeep", "setup-check"} {
		t.Run(page+"/postgres", func(t *testing.T) { follow(t, rig.Postgres(t), "postgres", page) })
		t.Run(page+"/redshift", func(t *testing.T) { follow(t, rig.Standin(t, standin.Options{}), "redshift", page) })
	}
}

// follow does what a page says: it saves the named blocks, runs those of sh and sql, and compares
// each block of text with what the block before it gave. A tag limits a block to one warehouse.
func follow(t *testing.T, r *rig.Rig, warehouse, page string) {
	w, compared := newWorkspace(t, nil), 0
	var compare func(want string)
	for _, block := range manual.Blocks(t, "docs/reference/"+page+".md") {
		switch {
		case block.Tag != "" && block.Tag != warehouse:
		case block.File == config.FileName:
			w.write(block.File, fmt.Sprintf("state: %q\n%s", r.State.URL(""), block.Text))
		case block.File != "":
			w.write(block.File, block.Text)
		case block.Language == "sh":
			out := w.runLines(block.Text, "--db", r.Settings.URL)
			compare = func(want string) { require.Regexp(t, excerpt(want), out) }
		case block.Language == "sql":
			rows := r.Rows(block.Text)
			compare = func(want string) {
				cells := regexp.MustCompile(` *\| *`).ReplaceAllString(strings.TrimSpace(want), "|")
				require.Equal(t, strings.Split(cells, "\n")[1:], rows, block.Text)
			}
		case block.Language == "text":
			compare(block.Text)
			compared++
		default:
			require.Fail(t, "a block that nothing runs", block.Text)
		}
	}
	require.NotZero(t, compared)
}

// runLines runs commands that exit with 0, or as a comment "# exits N" says.
func (w workspace) runLines(script string, warehouseFlags ...string) (printed string) {
	for line := range strings.Lines(script) {
		command, comment, _ := strings.Cut(line, "# exits ")
		status, _ := strconv.Atoi(strings.TrimSpace(comment))
		args := strings.Fields(command)[1:]
		if cmd, _, _ := new(app).root().Find(args); cmd.Flags().Lookup("db") != nil {
			args = append(args, warehouseFlags...)
		} else {
			args = append(args, "--local")
		}
		out, errOut := w.run(status, args...)
		printed += out + errOut
	}
	return printed
}

// excerpt matches a part of some output, in which … stands for anything and blanks may be wider.
func excerpt(text string) string {
	pattern := regexp.QuoteMeta(strings.Join(strings.Fields(text), " "))
	return "(?s)" + strings.NewReplacer(" … ", ".*", "…", ".*", " ", `\s+`).Replace(pattern)
}
