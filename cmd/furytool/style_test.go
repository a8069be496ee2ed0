package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// No linter has this rule: gocritic's initClause passes an assignment.
func TestNoWorkIsHiddenInAnIfHeader(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "bin" {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		for node := range ast.Preorder(file) {
			statement, ok := node.(*ast.IfStmt)
			if ok && statement.Init != nil {
				t.Errorf("%v: give this step a line of its own", files.Position(node.Pos()))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
