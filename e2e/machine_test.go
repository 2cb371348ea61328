package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover/drover/internal/issue"
)

// waitTimeout bounds each wait for an event that should occur promptly. It is not a performance assertion.
const waitTimeout = 3 * time.Minute

// machine simulates a host: the state directory, home directory and environment with which drover runs in a checkout.
type machine struct {
	t        *testing.T
	workDir  string
	homeDir  string
	stateDir string
	env      []string
}

func (fx *fixture) newMachine() *machine {
	dir := createTempDir(fx.t)
	m := &machine{t: fx.t, workDir: fx.CheckoutDir(), homeDir: filepath.Join(dir, "home"), stateDir: filepath.Join(dir, "state")}
	if err := os.Mkdir(m.homeDir, 0o700); err != nil {
		fx.t.Fatal(err)
	}
	m.env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.homeDir, "DROVER_STATE_DIR=" + m.stateDir}, fx.Env()...)
	return m
}

// setTimeZoneAwayFromMidnight sets TZ to a time zone in which the date will not change during the test.
func (m *machine) setTimeZoneAwayFromMidnight() {
	zone := "TZ=UTC"
	if time.Now().UTC().Hour() == 23 {
		zone = "TZ=Etc/GMT+12"
	}
	m.env = append(m.env, zone)
}

// process is a running or exited drover process.
type process struct {
	t         *testing.T
	cmd       *exec.Cmd
	outputDir string
	done      chan struct{}
}

// startDrover starts drover with args in a new process group, as a shell does.
func (m *machine) startDrover(args ...any) *process {
	m.t.Helper()
	p := &process{t: m.t, cmd: exec.Command(binaryPath), outputDir: m.t.TempDir(), done: make(chan struct{})}
	for _, arg := range args {
		p.cmd.Args = append(p.cmd.Args, fmt.Sprint(arg))
	}
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(p.outputDir, name))
		if err != nil {
			m.t.Fatal(err)
		}
		m.t.Cleanup(func() { file.Close() })
		return file
	}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = m.workDir, m.env, create("stdout"), create("stderr")
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.done)
	}()
	m.t.Cleanup(func() {
		// After SIGTERM drover waits for its git subprocesses, which would otherwise write to directories that are being
		// removed.
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
		p.wait()
		if message := p.stderr(); m.t.Failed() && message != "" {
			m.t.Logf("%q said:\n%s", p.cmd.Args[1:], message[max(len(message)-3000, 0):])
		}
	})
	return p
}

// runDrover runs drover with args to completion, and asserts that it exits with exitCode.
func (m *machine) runDrover(exitCode int, args ...any) *process {
	m.t.Helper()
	return m.startDrover(args...).assertExitCode(exitCode)
}

func (p *process) readOutput(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.outputDir, name))
	return string(data)
}

func (p *process) stdout() string { return p.readOutput("stdout") }
func (p *process) stderr() string { return p.readOutput("stderr") }

// sendSignal sends s to the entire process group, as a terminal does.
func (p *process) sendSignal(s syscall.Signal) { _ = syscall.Kill(-p.cmd.Process.Pid, s) }

func (p *process) hasExited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// wait returns the exit status, which is -1 after a fatal signal.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(waitTimeout):
		p.sendSignal(syscall.SIGQUIT)
		<-p.done
		p.t.Fatalf("%q did not end:\n%s", p.cmd.Args[1:], p.stderr())
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) assertExitCode(expectedCode int) *process {
	p.t.Helper()
	if actual := p.wait(); actual != expectedCode {
		p.t.Fatalf("%q exited with %d, want %d\nstdout:\n%s\nstderr:\n%s", p.cmd.Args[1:], actual, expectedCode, p.stdout(), p.stderr())
	}
	return p
}

// assertOutput asserts that stderr contains each of substrings.
func (p *process) assertOutput(substrings ...string) *process {
	p.t.Helper()
	assertContains(p.t, "stderr of "+strings.Join(p.cmd.Args[1:], " "), p.stderr(), substrings...)
	return p
}

func (p *process) decodeJSON(target any) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout()), target); err != nil {
		p.t.Fatalf("%v:\n%s", err, p.stdout())
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	// The interval grows because many conditions start a process.
	const maxInterval = 100 * time.Millisecond
	deadline := time.Now().Add(waitTimeout)
	for interval := 10 * time.Millisecond; !condition(); interval = min(2*interval, maxInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out after %s waiting until %s", waitTimeout, description)
		}
		time.Sleep(interval)
	}
}

// jobStatus is an entry of `status --json`.
type jobStatus struct {
	Issue  issue.Key
	Issues []int
	State  string
	Branch string
	PR     *struct {
		Number    int
		URL, Base string
		Draft     bool
	}
	Question *struct {
		Kind, Text string
		Choices    []string
	}
	CostUSD float64 `json:"cost_usd"`
}

// listJobStatuses returns the entries of `status --json` by issue.
func (m *machine) listJobStatuses() map[issue.Key]jobStatus {
	m.t.Helper()
	var status struct{ Jobs []jobStatus }
	m.runDrover(0, "status", "--json").decodeJSON(&status)
	statuses := map[issue.Key]jobStatus{}
	for _, j := range status.Jobs {
		statuses[j.Issue] = j
	}
	return statuses
}

// getJobStatus returns the issue's entry in `status --json`, or the zero value if there is none.
func (m *machine) getJobStatus(key issue.Key) jobStatus {
	m.t.Helper()
	return m.listJobStatuses()[key]
}

func (m *machine) assertState(key issue.Key, state string) jobStatus {
	m.t.Helper()
	j := m.getJobStatus(key)
	if j.State != state {
		m.t.Fatalf("#%s is %q, want %q: %+v", key, j.State, state, j)
	}
	return j
}

func (m *machine) assertQuestion(key issue.Key, kind string) jobStatus {
	m.t.Helper()
	j := m.assertState(key, "waiting")
	if j.Question.Kind != kind {
		m.t.Fatalf("#%s asks %+v, want a %s question", key, *j.Question, kind)
	}
	return j
}
