//go:build unix

package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(pages, "../../README.md")
}

// TestTheManualsCommandsRun runs, page by page, the orient lines of each sh block.
func TestTheManualsCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("the whole manual")
	}
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```")
	for _, page := range manualPages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")); err != nil {
				t.Fatal(err)
			}
			for _, block := range blocks.FindAllStringSubmatch(contents(t, page), -1) {
				for line := range strings.Lines(block[1]) {
					if !strings.HasPrefix(line, "orient ") {
						continue
					}
					cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
					cmd.Dir = dir
					if output, err := cmd.CombinedOutput(); err != nil || strings.ContainsAny(string(output), "\x1b\r") {
						t.Fatalf("%sended with %v, or wrote control codes:\n%s", line, err, output)
					}
				}
			}
		})
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range manualPages(t) {
		for _, link := range links.FindAllStringSubmatch(contents(t, page), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))), link[2]
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(contents(t, target)), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

// anchorsOf returns a page's headings as links spell them: in lower case, with hyphens and no punctuation.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryCommandHasAnExampleAndAPlaceInTheManual(t *testing.T) {
	manual := contents(t, "../../docs/commands.md")
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		if name := strings.TrimPrefix(cmd.CommandPath(), "orient "); !strings.Contains(manual, "`"+name) {
			t.Errorf("docs/commands.md lacks %s", name)
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(rootCommand(&console{}))
}
