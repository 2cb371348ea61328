package guard

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// languageFixtures contains a test template for each language, with format verbs for the name and the body.
var languageFixtures = []struct {
	path, test string
	// skips are skipped variants of the test. conditional is a variant that is skipped only on some machines.
	skips       []string
	conditional string
	// innocent is a body that resembles a skip but is ordinary code.
	innocent string
}{
	{
		"cart_test.go", "func Test%s(t *testing.T) {\n\t%s\n}\n",
		[]string{"func Test%s(t *testing.T) {\n\tt.Skip(\"flaky\")\n\t%s\n}\n"},
		"func Test%s(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n\t%s\n}\n", "cursor.Skip(3)",
	},
	{
		"shop/tests.py", "def test_%s():\n    %s\n",
		[]string{"@pytest.mark.skip\ndef test_%s():\n    %s\n", "@mark.xfail(reason='x')\nasync def test_%s():\n    %s\n"},
		"@pytest.mark.skipif(WINDOWS, reason='x')\ndef test_%s():\n    %s\n", "fit(model)",
	},
	{
		"src/cart.spec.ts", "it('%s', () => {\n  %s\n})\n",
		[]string{"it.skip('%s', () => {\n  %s\n})\n", "xit('%s', () => {\n  %s\n})\n", "it.only('%s', () => {\n  %s\n})\n", "test('%s', { skip: true }, () => {\n  %s\n})\n"},
		"it.skipIf(windows)('%s', () => {\n  %s\n})\n", "useQuery(CART, { skip: true })",
	},
	{
		"src/cart.rs", "#[test]\nfn %s() {\n    %s\n}\n", []string{"#[test]\n#[ignore]\nfn %s() {\n    %s\n}\n"},
		"#[tokio::test]\n#[cfg_attr(miri, ignore)]\nasync fn %s() {\n    %s\n}\n", "let rest = it.skip(1);",
	},
	{
		"cart/CartTest.java", "  @Test\n  void %s() {\n    %s\n  }\n", []string{"  @Disabled(\"flaky\")\n  @Test void %s() {\n    %s\n  }\n"},
		"  @Test\n  @DisabledOnOs(WINDOWS)\n  void %s() {\n    %s\n  }\n", "stream.skip(1);",
	},
	{"CartTest.kt", "  @Test\n  fun `%s works`() {\n    %s\n  }\n", []string{"  @Test\n  @Ignore\n  fun `%s works`() {\n    %s\n  }\n"}, "", "drop(1)"},
	{"Shop.Tests/Cart.cs", "  [Fact]\n  public void %s()\n  {\n    %s\n  }\n", []string{"  [Fact(Skip = \"flaky\")]\n  public void %s()\n  {\n    %s\n  }\n"}, "", "items.Skip(10);"},
	{"spec/cart_spec.rb", "  it \"%s\" do\n    %s\n  end\n", []string{"  xit \"%s\" do\n    %s\n  end\n", "  it \"%s\" do\n    skip \"flaky\"\n    %s\n  end\n"}, "", "pending = orders.first"},
	{"tests/Cart.php", "  public function test%s(): void {\n    %s\n  }\n", []string{"  public function test%s(): void {\n    $this->markTestSkipped();\n    %s\n  }\n"}, "", "$q->skip(1);"},
	{"cart_unittest.cc", "TEST(Cart, %s) {\n  %s\n}\n", []string{"TEST(Cart, %s) {\n  GTEST_SKIP();\n  %s\n}\n"}, "", "reader.Skip(4);"},
}

func TestInspect_DistinguishesRemovedOrSkippedTestsFromEdits(t *testing.T) {
	for _, l := range languageFixtures {
		t.Run(l.path, func(t *testing.T) {
			formatTest := func(name, body string) string { return fmt.Sprintf(l.test, name, body) }
			add, remove := formatTest("Add", "check(add())"), formatTest("Remove", "check(remove())")
			assertKinds := func(description, after string, expected ...Kind) {
				t.Helper()
				for _, lineEnding := range []string{"\n", "\r\n"} {
					withLineEnding := strings.NewReplacer("\n", lineEnding).Replace
					if actual := listKinds(inspectFiles([]File{newEditedFile(l.path, withLineEnding(add+remove), withLineEnding(after))}, nil, nil)); !slices.Equal(actual, expected) {
						t.Errorf("%s: got %q, expected %q:\n%q", description, actual, expected, withLineEnding(after))
					}
				}
			}
			assertKinds("a new test", add+remove+formatTest("Total", l.innocent))
			assertKinds("another order", remove+add)
			assertKinds("another body", add+formatTest("Remove", "check(removeAll())"))
			assertKinds("another name", add+formatTest("Drop", "check(remove())"))
			assertKinds("a removal", add, TestsRemoved)
			assertKinds("an easier test in its place", add+formatTest("Total", "check(true)"), TestsRemoved)
			assertKinds("a block comment", add+"/*\n"+remove+"*/\n", TestsRemoved)
			for _, skipped := range l.skips {
				assertKinds("a skip", add+fmt.Sprintf(skipped, "Remove", "check(remove())"), TestsSkipped)
				assertKinds("a new test that never runs", add+remove+fmt.Sprintf(skipped, "Total", "check(total())"), TestsSkipped)
			}
			if l.conditional != "" {
				assertKinds("a condition on an old test", add+fmt.Sprintf(l.conditional, "Remove", "check(remove())"), TestsSkipped)
				assertKinds("a new test with a condition", add+remove+fmt.Sprintf(l.conditional, "Total", "check(total())"))
			}
		})
	}
}

func TestInspect_AllowsMovedTestsOnlyIfDiscoverable(t *testing.T) {
	const add, remove = "func TestAdd(t *testing.T) {\n\tadd()\n}\n", "func TestRemove(t *testing.T) {\n\tremove()\n}\n"
	for name, tc := range map[string]struct {
		files    []File
		expected []Kind
	}{
		"to another file":   {[]File{newEditedFile("a_test.go", add+remove, add), {Path: "b_test.go", New: remove}}, nil},
		"split in two":      {[]File{{OldPath: "a_test.go", Old: add + remove}, {Path: "b_test.go", New: add}, {Path: "c_test.go", New: remove}}, nil},
		"split with a loss": {[]File{{OldPath: "a_test.go", Old: add + remove}, {Path: "b_test.go", New: add}}, []Kind{Deletion}},
		"rewritten":         {[]File{newEditedFile("test_a.py", "def test_cart_adds_item():\n    assert cart.add(item)\n", "def test_basket_adds_item():\n    assert basket.add(item)\n")}, nil},
		"to a table":        {[]File{newEditedFile("a.test.js", "it('adds', () => {})\n", "it.each([\n  1,\n])('adds', () => {})\n")}, nil},
		"to a subtest":      {[]File{newEditedFile("a.test.js", "it('adds', () => {})\n", "await t.test(\n  'adds',\n  () => {})\n")}, nil},
		"a helper goes":     {[]File{newEditedFile("a_test.go", add+"func testServer() {\n}\n", add)}, nil},
		"to no test file":   {[]File{{OldPath: "a_test.go", Path: "a.go.off", Old: add, New: add}}, []Kind{TestsRemoved}},
		"to no test name":   {[]File{newEditedFile("a_test.go", add, strings.Replace(add, "Test", "test", 1))}, []Kind{TestsRemoved}},
		"behind a tag":      {[]File{newEditedFile("a_test.go", add, "//go:build ignore\n"+add)}, []Kind{TestsSkipped}},
		"one of two twins":  {[]File{newEditedFile("a_test.go", add+remove, remove), newEditedFile("b/b_test.go", add, add)}, []Kind{TestsRemoved}},
		"not a test":        {[]File{newEditedFile("Contest.java", "", "@Ignore\nint score;\n")}, nil},
	} {
		if actual := listKinds(inspectFiles(tc.files, nil, nil)); !slices.Equal(actual, tc.expected) {
			t.Errorf("%s: got %q, expected %q", name, actual, tc.expected)
		}
	}
}
