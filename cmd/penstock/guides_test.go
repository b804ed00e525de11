package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/penstock/penstock/internal/testkit/manual"
)

func TestTheReadmeAndTheGuidesWorkAsWritten(t *testing.T) {
	t.Parallel()
	guides, err := fs.Glob(os.DirFS(manual.Root(t)), "docs/guides/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, guides)
	for _, page := range append(guides, "README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			followInShell(t, page)
		})
	}
}

// followInShell does what a newcomer would, in an empty folder and with the embedded PostgreSQL. It compares
// each block of text with what the commands before it printed, and leaves out the blocks that are tagged "unrun".
func followInShell(t *testing.T, page string) {
	w, printed, compared := newWorkspace(t, nil), "", 0
	for _, block := range manual.Blocks(t, page) {
		switch {
		case block.Tag == "unrun":
		case block.File != "":
			w.write(block.File, block.Text)
		case block.Language == "sh":
			printed = w.shell(block.Text)
		case block.Language == "text":
			require.Regexp(t, excerpt(block.Text), printed)
			compared++
		default:
			require.Fail(t, "a block that nothing runs", block.Text)
		}
	}
	require.NotZero(t, compared)
}

// shell runs commands that exit with 0, or as a comment "# exits N" says.
func (w workspace) shell(script string) (printed string) {
	self, err := os.Executable()
	require.NoError(w, err)
	bin := w.TempDir()
	require.NoError(w, os.Symlink(self, filepath.Join(bin, "penstock")))

	script = regexp.MustCompile(`(?m)^(.*)# exits (\d+)$`).ReplaceAllString(script, `status=0; $1 || status=$$?; test $$status = $2`)
	cmd := exec.CommandContext(w.Context(), "sh", "-ec", script)
	cmd.Dir = w.dir
	cmd.Env = append(os.Environ(), asCLI+"=1", "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	require.NoError(w, err, "%s\n%s", script, output)
	return string(output)
}

func TestTheCommandsPageHasEveryCommandAndOnlyRealFlags(t *testing.T) {
	page, root := manual.Text(t, "docs/commands.md"), new(app).root()
	for _, cmd := range root.Commands() {
		row := regexp.MustCompile("(?m)^\\| `" + cmd.Name() + "[ `].*").FindString(page)
		require.NotEmpty(t, row, cmd.Name())
		for _, flag := range regexp.MustCompile(`--[a-z-]+`).FindAllString(row, -1) {
			require.NotNil(t, cmd.Flag(strings.TrimPrefix(flag, "--")), "%s %s", cmd.Name(), flag)
		}
	}
}

func TestPsqlSaysWhereItsOwnFlagsGo(t *testing.T) {
	t.Parallel()
	_, errOut := newWorkspace(t, nil).run(exitUsage, "psql", "-c", "SELECT 1")
	require.Contains(t, errOut, "put psql's own flags after --")
}
