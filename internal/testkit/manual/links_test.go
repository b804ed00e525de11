package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryLinkResolves(t *testing.T) {
	root := os.DirFS(Root(t))
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	var broken []string
	for _, page := range append(pages(t), "README.md", "CONTRIBUTING.md", "CHANGELOG.md") {
		for _, m := range link.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, m[2]
			if m[1] != "" {
				target = path.Join(path.Dir(page), m[1])
			}
			if _, err := fs.Stat(root, target); err != nil || anchor != "" && !anchors(t, target)[anchor] {
				broken = append(broken, page+": "+m[0])
			}
		}
	}
	require.Empty(t, broken)
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := Text(t, "README.md")
	for _, page := range pages(t) {
		require.Contains(t, readme, "]("+page+")")
	}
}

func TestTheArchitectureNamesEverySharedPackage(t *testing.T) {
	packages, err := fs.ReadDir(os.DirFS(Root(t)), "shared")
	require.NoError(t, err)
	page := Text(t, "docs/internals/architecture.md")
	for _, p := range packages {
		require.Regexp(t, "(?m)^\\|[^|]*`"+p.Name()+"`", page)
	}
}

func pages(t *testing.T) (all []string) {
	for _, pattern := range []string{"docs/*.md", "docs/*/*.md"} {
		found, err := fs.Glob(os.DirFS(Root(t)), pattern)
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		all = append(all, found...)
	}
	return all
}

func prose(t *testing.T, page string) string { return fenced.ReplaceAllString(Text(t, page), "") }

// anchors spells a page's headings as GitHub does.
func anchors(t *testing.T, page string) map[string]bool {
	found := map[string]bool{}
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(prose(t, page), -1) {
		found[strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")] = true
	}
	return found
}
