package instructions

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/knowledge"
	"github.com/drover/drover/internal/textutil"
)

const (
	// maxSources limits the files that are read from locations, and also the number of imports.
	maxSources = 2000
	// maxImportDepth is one more than the depth that Claude Code follows.
	maxImportDepth = 5
)

type loader struct {
	tree        *tree
	set         Set
	importCount int
}

// Load reads the instructions in commit. An invalid file is reported in the Set, and is not an error.
func Load(ctx context.Context, repository git.TreeReader, commit string) (Set, error) {
	t, err := openTree(ctx, repository, commit)
	if err == nil {
		err = t.loadSymlinks(ctx)
	}
	if err != nil {
		return Set{}, fmt.Errorf("list the instruction files in %.12s: %w", commit, err)
	}
	l := &loader{tree: t}
	if err := l.addSources(ctx, t.listSources()); err != nil {
		return Set{}, fmt.Errorf("read the instruction files in %.12s: %w", commit, err)
	}
	l.set.removeDuplicates()
	l.set.applySizeLimit()
	return l.set, nil
}

func (s *Set) skipFile(file, reason string) {
	if note := (Note{file, reason}); !slices.Contains(s.Skipped, note) {
		s.Skipped = append(s.Skipped, note)
	}
}

func (l *loader) addSources(ctx context.Context, sources []source) error {
	if len(sources) > maxSources {
		l.set.skipFile(sources[maxSources].path, fmt.Sprintf("this file and %d more exceed the limit of %d instruction files", len(sources)-maxSources-1, maxSources))
		sources = sources[:maxSources]
	}
	var used []source
	var entries []git.Entry
	for _, s := range sources {
		switch entry, found := l.tree.findFile(s.path); {
		case locations[s.locationIndex].format == formatUnused:
			l.set.skipFile(s.path, locations[s.locationIndex].reason)
		case !found:
			l.set.skipFile(s.path, "the symbolic link does not resolve to a file in the repository")
		case locations[s.locationIndex].format == formatFallbackGuide && len(used) > 0 && locations[used[0].locationIndex].format == formatGuide:
			l.set.skipFile(s.path, used[0].path+" is used instead")
		default:
			used, entries = append(used, s), append(entries, entry)
		}
	}
	err := l.tree.loadBlobs(ctx, entries)
	for i := 0; i < len(used) && err == nil; i++ {
		err = l.addSource(ctx, used[i], entries[i])
	}
	return err
}

// readText returns the text of a loaded entry. isComplete is false if the file is over a size limit.
func (l *loader) readText(entry git.Entry) (text string, isComplete bool) {
	data := l.tree.blobs[entry.ID]
	return textutil.StripInvisible(textutil.Decode(data)), data != nil
}

func (l *loader) parsePage(parse knowledge.Parser, entry git.Entry) knowledge.Page {
	text, _ := l.readText(entry)
	page, err := parse(entry.Path, text)
	if err != nil {
		if warning := err.Error() + "; the file is read as if it had no front matter"; !slices.Contains(l.set.Warnings, warning) {
			l.set.Warnings = append(l.set.Warnings, warning)
		}
	}
	return page
}

func (l *loader) addSource(ctx context.Context, s source, entry git.Entry) error {
	var page knowledge.Page
	switch format := locations[s.locationIndex].format; format {
	case formatSettings:
		text, _ := l.readText(entry)
		l.set.addSettings(s.path, text)
		return nil
	case formatSkill, formatCommand:
		l.addSkill(s, entry, format == formatSkill)
		return nil
	case formatRule:
		if !knowledge.IsPage(s.path) {
			return nil
		}
		page = l.parsePage(knowledge.ParseRule, entry)
		page.Body = linkparser.StripHidden(page.Body)
	case formatClaudeRule:
		page = l.parsePage(knowledge.ParseClaudeRule, entry)
	default:
		page = knowledge.Page{Body: l.parsePage(knowledge.ParseClaudeRule, entry).Body, AlwaysApply: true}
	}
	d := Document{Path: entry.Path, Body: page.Body, files: []git.Entry{entry}}
	switch {
	case page.IsManual:
		l.set.skipFile(s.path, "the rule is manual: set alwaysApply, globs or a description")
		return nil
	case page.AlwaysApply && s.scope != "":
		d.Mode, d.Globs = ByPath, []string{agent.EscapeGlob(s.scope) + "/**"}
	case page.AlwaysApply:
	case len(page.Globs) > 0:
		d.Mode, d.Globs = ByPath, resolveGlobs(s.scope, page.Globs)
	default:
		d.Mode, d.Description = OnDemand, describeScope(page.Description, s.scope)
	}
	return l.addDocument(ctx, d, nil)
}

// resolveGlobs makes globs, which are relative to scope, relative to the root. A glob without a slash applies in every
// directory, as in .gitignore.
func resolveGlobs(scope string, globs []string) (resolved []string) {
	for _, glob := range globs {
		if strings.HasPrefix(glob, "!") { // ignoring an exclusion only applies the rule to more files
			continue
		}
		if !strings.Contains(strings.TrimSuffix(glob, "/"), "/") {
			glob = "**/" + glob
		}
		resolved = append(resolved, strings.TrimPrefix(path.Join(agent.EscapeGlob(scope), glob), "/"))
	}
	if resolved == nil {
		return []string{path.Join(agent.EscapeGlob(scope), "**")}
	}
	return resolved
}

func describeScope(description, scope string) string {
	if scope != "" {
		return description + " (for files in " + scope + "/)"
	}
	return description
}

func (l *loader) addSkill(s source, entry git.Entry, hasDirectory bool) {
	page := l.parsePage(knowledge.ParseSkill, entry)
	if page.IsManual {
		l.set.skipFile(s.path, "disable-model-invocation is set")
		return
	}
	d := Document{Path: entry.Path, Mode: Skill, Body: page.Body, Description: describeScope(page.Description, s.scope), files: []git.Entry{entry}}
	if hasDirectory {
		for _, file := range l.tree.listDirectory(path.Dir(entry.Path)) {
			if file != entry && file.IsRegular() {
				d.files = append(d.files, file)
			}
		}
	}
	l.set.Documents = append(l.set.Documents, d)
}

// addDocument adds d, followed by its imports, which apply under the same condition. importers holds the paths of the
// documents through which d is imported.
func (l *loader) addDocument(ctx context.Context, d Document, importers []string) error {
	var imports []string
	if importers == nil || isMarkdown(d.Path) {
		d.Body, imports = scanMarkdown(d.Body)
	}
	if _, isComplete := l.readText(d.files[0]); isComplete && strings.TrimSpace(d.Body) == "" {
		l.set.skipFile(d.Path, "the file has no visible text")
		return nil
	}
	importers = append(slices.Clone(importers), d.Path)
	var entries []git.Entry
	if d.Mode != OnDemand { // the agent reads such a rule, and can follow its references
		entries = l.resolveImports(imports, importers)
	}
	if len(entries) == 0 || len(entries) < len(strings.Fields(d.Body)) { // a file of only imports adds no text
		l.set.Documents = append(l.set.Documents, d)
	}
	err := l.tree.loadBlobs(ctx, entries)
	for i := 0; i < len(entries) && err == nil; i++ {
		imported := Document{Path: entries[i].Path, Mode: d.Mode, Globs: d.Globs, files: entries[i : i+1]}
		if imported.Body, _ = l.readText(entries[i]); isMarkdown(imported.Path) {
			imported.Body = l.parsePage(knowledge.ParseClaudeRule, entries[i]).Body
		} else if bytes.ContainsRune(l.tree.blobs[entries[i].ID], 0) {
			l.set.skipFile(imported.Path, "the imported file is not text")
			continue
		}
		err = l.addDocument(ctx, imported, importers)
	}
	return err
}

// resolveImports returns the files that the last of importers imports, apart from importers themselves.
func (l *loader) resolveImports(imports, importers []string) (entries []git.Entry) {
	importer := importers[len(importers)-1]
	for _, reference := range imports {
		switch entry, found := l.findImport(importer, reference); {
		case !found && isMarkdown(reference): // other text after @ is a user name, a package or a decorator
			l.set.skipFile(importer, "the import @"+reference+" is not a file in the repository")
		case !found || slices.Contains(importers, entry.Path) || slices.Contains(entries, entry):
		case len(importers) > maxImportDepth || l.importCount >= maxSources:
			l.set.skipFile(importer, fmt.Sprintf("the import @%s exceeds the limit of %d levels or %d imports", reference, maxImportDepth, maxSources))
		default:
			l.importCount++
			entries = append(entries, entry)
		}
	}
	return entries
}

func (l *loader) findImport(importer, reference string) (git.Entry, bool) {
	directories := []string{path.Dir(importer)}
	if path.Ext(importer) == ".mdc" { // Cursor resolves a reference from the root
		directories = append(directories, ".")
	}
	for _, directory := range directories {
		if entry, found := l.tree.findFile(directory + "/" + reference); found && !path.IsAbs(reference) {
			return entry, true
		}
	}
	return git.Entry{}, false
}

func isMarkdown(file string) bool {
	return slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown"}, strings.ToLower(path.Ext(file)))
}

// applySizeLimit changes the Always documents past maxQuotedBytes to Oversized.
func (s *Set) applySizeLimit() {
	totalBytes := 0
	for i, d := range s.Documents {
		switch {
		case d.Mode != Always:
		case d.Body == "" || totalBytes+len(d.Body) > maxQuotedBytes:
			s.Documents[i].Mode = Oversized
		default:
			totalBytes += len(d.Body)
		}
	}
}
