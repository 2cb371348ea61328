package budget

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func addSpend(t *testing.T, log *SpendLog, usd float64) {
	t.Helper()
	if err := log.Add(usd); err != nil {
		t.Error(err)
	}
}

func assertTotal(t *testing.T, log *SpendLog, expected float64) {
	t.Helper()
	if actual, err := log.ReadTodayTotal(); err != nil || actual != expected {
		t.Errorf("got the total %v (error: %v), expected %v", actual, err, expected)
	}
}

// runAtTenPM runs test on a virtual clock, with an empty log.
func runAtTenPM(t *testing.T, test func(t *testing.T, log *SpendLog)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, time.January, 15, 22, 0, 0, 0, time.Local)))
		test(t, &SpendLog{Dir: filepath.Join(t.TempDir(), "spend")})
	})
}

func TestSpendLog_SumsConcurrentWriters(t *testing.T) {
	runAtTenPM(t, func(t *testing.T, log *SpendLog) {
		assertTotal(t, log, 0)
		var writers sync.WaitGroup
		for range 8 {
			writers.Go(func() { addSpend(t, &SpendLog{Dir: log.Dir}, 0.5) })
		}
		writers.Wait()
		assertTotal(t, log, 4)

		addSpend(t, log, -1.5)
		assertTotal(t, log, 2.5)
	})
}

func TestSpendLog_TerminatesPartialLineBeforeAppending(t *testing.T) {
	runAtTenPM(t, func(t *testing.T, log *SpendLog) {
		addSpend(t, log, 0)
		if err := os.WriteFile(log.todayPath(), []byte("1.5\nnot a number\n2"), 0o600); err != nil {
			t.Fatal(err)
		}
		assertTotal(t, log, 1.5)

		addSpend(t, log, 3)
		assertTotal(t, log, 6.5)
	})
}

func TestLimiter_IsExhaustedUntilMidnight(t *testing.T) {
	runAtTenPM(t, func(t *testing.T, log *SpendLog) {
		limiter := &Limiter{SpendLog: log, PerDayUSD: 5}
		assertRemaining := func(expected float64) {
			t.Helper()
			if actual, exhaustion, err := limiter.CheckDailyBudget(); actual != expected || exhaustion != nil || err != nil || limiter.DescribeExhaustion() != "" {
				t.Errorf("got $%v, %v and %v, expected $%v remaining", actual, exhaustion, err, expected)
			}
		}
		addSpend(t, log, 3)
		assertRemaining(2)

		addSpend(t, log, 2)
		expected := Exhaustion{RetryAfter: 2 * time.Hour, Detail: "$5.00 of $5.00 (budget.per_day)"}
		if _, actual, err := limiter.CheckDailyBudget(); actual == nil || *actual != expected || limiter.DescribeExhaustion() != expected.Error() {
			t.Fatalf("got %v (error: %v), expected %+v", actual, err, expected)
		}

		time.Sleep(expected.RetryAfter)
		assertRemaining(5)
	})
}

func TestLimiter_FailsIfLogIsUnreadable(t *testing.T) {
	runAtTenPM(t, func(t *testing.T, log *SpendLog) {
		if err := os.MkdirAll(log.todayPath(), 0o700); err != nil {
			t.Fatal(err)
		}
		limiter := &Limiter{SpendLog: log, PerDayUSD: 5}

		if remainingUSD, _, err := limiter.CheckDailyBudget(); err == nil || remainingUSD != 0 || !strings.Contains(limiter.DescribeExhaustion(), "spend log") {
			t.Errorf("got $%v remaining and the error %v, expected an error", remainingUSD, err)
		}
	})
}

func TestSpendLog_KeepsTotalWhenDateMovesBackward(t *testing.T) {
	log := &SpendLog{Dir: t.TempDir()}
	assertTotal := func(t *testing.T, expected float64) {
		t.Helper()
		if actual, err := log.ReadTodayTotal(); err != nil || actual != expected {
			t.Errorf("got %v (%v), expected %v", actual, err, expected)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		if err := log.Add(2); err != nil {
			t.Fatal(err)
		}
		time.Sleep(24 * time.Hour)
		assertTotal(t, 0)
	})
	synctest.Test(t, func(t *testing.T) { assertTotal(t, 2) }) // every bubble starts at the same time
}
