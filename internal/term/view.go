package term

import (
	"strings"
	"syscall"
	"time"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/textutil"
)

const frameInterval = 120 * time.Millisecond

// liveModel is the Bubble Tea model of the live view: the jobs, followed by the prompt of any pending question.
type liveModel struct {
	width, height int
	jobs          []report.Job
	now           time.Time
	suspend       func()

	question        *questionMsg
	shownAt         time.Time
	input           textinput.Model
	validationError string
	quitting        bool
}

// The messages that liveModel handles.
type (
	snapshotMsg struct {
		jobs []report.Job
		at   time.Time
	}
	// questionMsg shows a question, and a nil *questionMsg dismisses it. answered receives the validated line, or "".
	questionMsg struct {
		Question
		onInput  func()
		answered chan string
	}
	quitMsg struct{}
)

func (v *liveModel) Init() tea.Cmd { return nil }

func (v *liveModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		v.width, v.height = msg.Width, msg.Height
	case snapshotMsg:
		v.jobs, v.now = msg.jobs, msg.at
	case quitMsg:
		v.quitting = true
		return v, tea.Quit
	case *questionMsg:
		v.question, v.validationError = msg, ""
		if msg != nil {
			v.input, v.shownAt = textinput.New(), time.Now()
			v.input.Prompt, v.input.ShowSuggestions = "> ", true
			v.input.SetSuggestions(msg.Choices)
			v.input.KeyMap.Paste.SetEnabled(false) // the paste binding would run an external clipboard program
			return v, v.input.Focus()
		}
	case tea.KeyPressMsg:
		return v, v.handleKeyPress(msg)
	default:
		return v, v.updateInput(msg)
	}
	return v, nil
}

func (v *liveModel) handleKeyPress(key tea.KeyPressMsg) tea.Cmd {
	// In raw mode the terminal driver generates no signals.
	switch key.String() {
	case "ctrl+c":
		_ = syscall.Kill(syscall.Getpid(), syscall.SIGINT)
	case "ctrl+z":
		v.suspend()
	case "enter", "ctrl+j":
		return v.submitAnswer()
	default:
		return v.updateInput(key)
	}
	return nil
}

// isAcceptingInput reports whether a question has been shown for longer than typeaheadDelay. Earlier keystrokes are
// ignored as typeahead.
func (v *liveModel) isAcceptingInput() bool {
	return v.question != nil && time.Since(v.shownAt) > typeaheadDelay
}

func (v *liveModel) updateInput(msg tea.Msg) (cmd tea.Cmd) {
	if v.isAcceptingInput() {
		before := v.input.Value()
		if v.input, cmd = v.input.Update(msg); v.input.Value() != before {
			v.question.onInput()
		}
	}
	return cmd
}

func (v *liveModel) submitAnswer() tea.Cmd {
	if !v.isAcceptingInput() {
		return nil
	}
	line := strings.TrimSpace(v.input.Value())
	if line != "" {
		if err := v.question.Validate(line); err != nil {
			v.validationError = textutil.TruncateLine(err.Error(), 300)
			return nil
		}
	}
	v.question.answered <- line
	v.question = nil
	return nil
}

func (v *liveModel) View() tea.View {
	if v.quitting || v.width == 0 {
		return tea.NewView("")
	}
	var prompt string
	if v.question != nil {
		v.input.SetWidth(max(v.width-3, 1))
		prompt = "\n\n" + bold.Render(truncateText(strings.TrimSpace(v.question.Prompt), v.width)) + "\n" + v.input.View()
		if v.validationError != "" {
			prompt += "\n" + red.Width(v.width).Render(v.validationError)
		}
	}
	if len(v.jobs) == 0 {
		return tea.NewView(strings.TrimPrefix(prompt, "\n"))
	}
	// While a question is pending, limit the job rows so that the question text above the view stays visible.
	availableHeight := v.height - 2
	if v.question != nil {
		availableHeight = min(v.height/3, availableHeight-strings.Count(prompt, "\n"))
	}
	return tea.NewView("\n" + renderJobs(v.jobs, v.width, availableHeight, v.now) + prompt)
}
