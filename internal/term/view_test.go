package term

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// showQuestion returns a model that has just shown newRetryQuestion, and the channel of its answer.
func showQuestion() (*liveModel, chan string) {
	model, answered := &liveModel{width: 80, height: 24}, make(chan string, 1)
	model.Update(&questionMsg{Question: newRetryQuestion(), onInput: func() {}, answered: answered})
	return model, answered
}

// pressKeys sends a key press for each character of keys.
func pressKeys(model *liveModel, keys string) {
	for _, key := range keys {
		msg := tea.KeyPressMsg{Code: key}
		if key >= ' ' {
			msg.Text = string(key)
		}
		model.Update(msg)
	}
}

func TestLiveModel_IgnoresTypeAheadAndCompletesChoice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, answered := showQuestion()
		pressKeys(model, "retry typed ahead\r")
		time.Sleep(2 * typeaheadDelay)

		pressKeys(model, "re\t Euros\r")

		if actual := <-answered; actual != "retry Euros" {
			t.Errorf("got %q, expected %q", actual, "retry Euros")
		}
	})
}

func TestLiveModel_ShowsValidationErrorAndKeepsQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, answered := showQuestion()
		time.Sleep(2 * typeaheadDelay)

		pressKeys(model, "nonsense\r")

		screen := strings.Join(strings.Fields(ansi.Strip(model.View().Content)), " ")
		if expected := "Your answer: > nonsense not a choice"; screen != expected || len(answered) > 0 {
			t.Errorf("got the screen %q and %d answers, expected %q and none", screen, len(answered), expected)
		}
	})
}
