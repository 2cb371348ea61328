package architecture

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const internalImportPrefix = "github.com/drover/drover/internal/"

// Embedding exposes the fields and methods of another package's type as the struct's own. An interface is exempt,
// because a wrapper embeds one to override some of its methods.
func TestStructs_EmbedNoConcreteTypeOfAnotherPackage(t *testing.T) {
	for _, embedding := range findCrossPackageEmbeddings(t, os.DirFS("..")) {
		t.Errorf("%s, expected a named field", embedding)
	}
}

func TestFindCrossPackageEmbeddings_ReportsOnlyConcreteTypesInProductionCode(t *testing.T) {
	newSource := func(fields string) *fstest.MapFile {
		return &fstest.MapFile{Data: fmt.Appendf(nil, `package p; import ("sync"; "%[1]slower"; renamed "%[1]slower"); type T struct{ %[2]s }`, internalImportPrefix, fields)}
	}
	actual := findCrossPackageEmbeddings(t, fstest.MapFS{
		"lower/lower.go":        {Data: []byte("package lower; type Host interface{}")},
		"upper/allowed.go":      newSource("lower.Host; sync.Mutex; local; Record lower.Record"),
		"upper/generic.go":      newSource("*lower.Cache[int, int]; lower.List[int]"),
		"upper/pointer.go":      newSource("*renamed.Record"),
		"upper/upper_test.go":   newSource("lower.Record"),
		"upper/value.go":        newSource("nested struct{ lower.Record }"),
		"uppertest/fixture.go":  newSource("lower.Record"),
		"upper/testdata/bad.go": {Data: []byte("not Go")},
	})
	expected := []string{
		"upper/generic.go: got embedded lower.Cache", "upper/generic.go: got embedded lower.List",
		"upper/pointer.go: got embedded lower.Record", "upper/value.go: got embedded lower.Record",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

// findCrossPackageEmbeddings describes each embedded field under root whose type is a non-interface type of another
// package under root.
func findCrossPackageEmbeddings(t *testing.T, root fs.FS) (embeddings []string) {
	t.Helper()
	files := parseProductionFiles(t, root)
	interfaces := findInterfaces(files)
	for filePath, file := range files {
		imports := mapInternalImports(file)
		for node := range ast.Preorder(file) {
			structType, ok := node.(*ast.StructType)
			if !ok {
				continue
			}
			for _, field := range structType.Fields.List {
				if name := resolveTypeName(field.Type, imports); field.Names == nil && name != "" && !interfaces[name] {
					embeddings = append(embeddings, filePath+": got embedded "+name)
				}
			}
		}
	}
	slices.Sort(embeddings)
	return embeddings
}

// parseProductionFiles parses the Go files under root by path, except tests, test data and test support packages.
func parseProductionFiles(t *testing.T, root fs.FS) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	err := fs.WalkDir(root, ".", func(filePath string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || filePath == "fake" || strings.HasSuffix(filePath, "test")):
			return fs.SkipDir
		case path.Ext(filePath) != ".go" || strings.HasSuffix(filePath, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, filePath)
		if err == nil {
			files[filePath], err = parser.ParseFile(token.NewFileSet(), filePath, source, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("got %d Go files and the error %v, expected at least one file and no error", len(files), err)
	}
	return files
}

// findInterfaces returns the set of interface types in files, each named "directory.Type".
func findInterfaces(files map[string]*ast.File) map[string]bool {
	interfaces := map[string]bool{}
	for filePath, file := range files {
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				if _, ok := spec.Type.(*ast.InterfaceType); ok {
					interfaces[path.Dir(filePath)+"."+spec.Name.Name] = true
				}
			}
		}
	}
	return interfaces
}

// mapInternalImports maps the local name of each internal package that file imports to the package's directory.
func mapInternalImports(file *ast.File) map[string]string {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		if directory, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), internalImportPrefix); ok {
			name := path.Base(directory)
			if spec.Name != nil {
				name = spec.Name.Name
			}
			imports[name] = directory
		}
	}
	return imports
}

// resolveTypeName returns "directory.Type" if expr names a type of a package in imports, and otherwise "".
func resolveTypeName(expr ast.Expr, imports map[string]string) string {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return resolveTypeName(expr.X, imports)
	case *ast.IndexExpr:
		return resolveTypeName(expr.X, imports)
	case *ast.IndexListExpr:
		return resolveTypeName(expr.X, imports)
	case *ast.SelectorExpr:
		if qualifier, ok := expr.X.(*ast.Ident); ok && imports[qualifier.Name] != "" {
			return imports[qualifier.Name] + "." + expr.Sel.Name
		}
	}
	return ""
}
