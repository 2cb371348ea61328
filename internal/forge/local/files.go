package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/textutil"
)

// maxFileBytes is the size limit of an issue, pull request or comment file.
const maxFileBytes = 1 << 20

var errTooLarge = errors.New("the file exceeds the limit of 1 MiB: shorten it, and link to long content")

// file is a Markdown file on the board.
type file struct {
	path      string
	number    int // the numeric prefix of the file name, or 0
	isRegular bool
}

// fileList is a list of files in ascending order of number.
type fileList []file

// listMarkdownFiles returns the Markdown files in dir, or none if dir does not exist.
func listMarkdownFiles(dir string) (fileList, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the local board: %w", err)
	}
	files := make(fileList, 0, len(entries))
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' || !strings.EqualFold(filepath.Ext(name), ".md") {
			continue
		}
		f := file{path: dir + string(filepath.Separator) + name, isRegular: entry.Type().IsRegular()}
		if startsWithDigit(name) {
			number, err := strconv.ParseInt(strings.TrimSuffix(name, strings.TrimLeft(name, "0123456789")), 10, 32)
			if err != nil {
				number = 0
			}
			f.number = int(number)
		}
		files = append(files, f)
	}
	slices.SortFunc(files, func(a, b file) int {
		if a.number != b.number {
			return cmp.Compare(a.number, b.number)
		}
		return strings.Compare(a.path, b.path)
	})
	// A file that is replaced during the listing can be listed twice.
	return slices.Compact(files), nil
}

// listNumberedFiles returns the Markdown files in dir whose names start with a digit, which excludes README.md.
func listNumberedFiles(dir string) (fileList, error) {
	files, err := listMarkdownFiles(dir)
	return slices.DeleteFunc(files, func(f file) bool { return !startsWithDigit(filepath.Base(f.path)) }), err
}

// findByNumber returns the file with number, or an error if there is not exactly one.
func (files fileList) findByNumber(number int) (file, error) {
	i, found := slices.BinarySearchFunc(files, number, func(f file, n int) int { return cmp.Compare(f.number, n) })
	if !found {
		return file{}, forge.ErrNotFound
	}
	if number == 0 {
		return file{}, files[i].wrapError(errors.New("the issue number is out of range: rename the file to start with a number from 1 to 2147483647"))
	}
	if i+1 < len(files) && files[i+1].number == number {
		return file{}, fmt.Errorf("%s and %s have the same number: rename either file", files[i].path, files[i+1].path)
	}
	return files[i], nil
}

func (files fileList) maxNumber() int {
	if len(files) == 0 {
		return 0
	}
	return files[len(files)-1].number
}

// findFile finds the file of an issue or a pull request.
func findFile(dir string, number int) (file, error) {
	files, err := listNumberedFiles(dir)
	if err != nil {
		return file{}, err
	}
	f, err := files.findByNumber(number)
	if errors.Is(err, forge.ErrNotFound) {
		err = newNotFoundError(dir, number)
	}
	return f, err
}

func newNotFoundError(dir string, number int) error {
	return fmt.Errorf("#%[1]d %[2]w: %[3]s has no %[1]d.md or %[1]d-*.md", number, forge.ErrNotFound, dir)
}

func (f file) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

func (f file) url() string { return (&url.URL{Scheme: "file", Path: f.path}).String() }

func (f file) read() (string, error) {
	if !f.isRegular {
		return "", f.wrapError(errors.New("the path is not a regular file: replace the path with a regular file, or remove the path"))
	}
	// O_NONBLOCK saves the four system calls with which Go detects that a file is not pollable.
	handle, err := os.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer handle.Close()
	buffer := bufferPool.Get().(*bytes.Buffer)
	defer bufferPool.Put(buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(handle, maxFileBytes+1)); err != nil {
		return "", err
	}
	if buffer.Len() > maxFileBytes {
		return "", f.wrapError(errTooLarge)
	}
	return textutil.DecodeText(buffer.Bytes()), nil // keeps invalid UTF-8, which parseDocument reports
}

var bufferPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// loadFile reads and decodes an issue or a pull request. On error it also returns the partial result.
func loadFile[T any](f file, decode func(file, *document) (T, error)) (T, *document, error) {
	text, readErr := f.read()
	doc, parseErr := parseDocument(text)
	value, err := decode(f, doc)
	return value, doc, cmp.Or(readErr, f.wrapError(parseErr), err)
}

// write replaces the file atomically, preserving its mode. It always writes UTF-8 without a byte order mark.
func (f file) write(text string) error {
	if len(text) > maxFileBytes {
		return f.wrapError(errTooLarge)
	}
	dir := filepath.Dir(f.path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return f.wrapError(renameio.WriteFile(f.path, []byte(text), 0o666, renameio.WithTempDir(dir)))
}

// readAll reads the numbered files of dir in parallel. For a malformed file, fileErrs has the error and values has the
// partial result at the same index.
func readAll[T any](ctx context.Context, dir string, read func(file) (T, error)) (values []T, fileErrs []error, err error) {
	files, err := listNumberedFiles(dir)
	if err != nil {
		return nil, nil, err
	}
	values, fileErrs = make([]T, len(files)), make([]error, len(files))
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			for i := worker * len(files) / workers; i < (worker+1)*len(files)/workers && ctx.Err() == nil; i++ {
				_, numberErr := files.findByNumber(files[i].number)
				values[i], fileErrs[i] = read(files[i])
				fileErrs[i] = cmp.Or(numberErr, fileErrs[i])
			}
		})
	}
	group.Wait()
	return values, fileErrs, ctx.Err()
}

// readAllStrict is like readAll, but returns an error if any file is malformed.
func readAllStrict[T any](ctx context.Context, dir string, read func(file) (T, error)) ([]T, error) {
	values, fileErrs, err := readAll(ctx, dir, read)
	if err := cmp.Or(err, cmp.Or(fileErrs...)); err != nil {
		return nil, err
	}
	return values, nil
}
