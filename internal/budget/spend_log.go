package budget

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// SpendLog sums the daily cost across all repositories and processes that share a state directory. Each day has one
// append-only file with one amount per line.
type SpendLog struct {
	Dir string

	mu       sync.Mutex
	path     string // the file that offset and totalUSD refer to
	offset   int64
	totalUSD float64
}

func (l *SpendLog) todayPath() string { return filepath.Join(l.Dir, time.Now().Format(time.DateOnly)) }

// Add records an amount in US dollars. It is negative where an estimate was too high.
func (l *SpendLog) Add(usd float64) error {
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(l.todayPath(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The leading newline terminates a partial line left by a full disk, which would otherwise merge with this line.
	_, err = fmt.Fprintf(file, "\n%s\n", strconv.FormatFloat(usd, 'f', -1, 64))
	return errors.Join(err, file.Close())
}

// ReadTodayTotal returns the cost in US dollars since midnight, local time.
func (l *SpendLog) ReadTodayTotal() (float64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if today := l.todayPath(); today != l.path {
		l.path, l.offset, l.totalUSD = today, 0, 0
	}
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	for lines := bufio.NewReader(io.NewSectionReader(file, l.offset, 1<<62)); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return l.totalUSD, nil
		} else if err != nil {
			return 0, err
		}
		usd, _ := strconv.ParseFloat(strings.TrimSpace(line), 64) // an unparsable line counts as 0
		l.offset, l.totalUSD = l.offset+int64(len(line)), l.totalUSD+usd
	}
}
