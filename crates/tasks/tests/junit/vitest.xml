<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="4" failures="1" errors="0" time="0.014740911">
    <testsuite name="bad.test.js" timestamp="2026-12-25T14:38:09.409Z" hostname="host" tests="1" failures="1" errors="0" skipped="0" time="0.00457378">
        <testcase classname="bad.test.js" name="bad" time="0.001940016">
            <failure message="no">
Unknown Error: no
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="good.test.js" timestamp="2026-12-25T14:38:09.418Z" hostname="host" tests="2" failures="0" errors="0" skipped="0" time="0.010167131">
        <testcase classname="good.test.js" name="one" time="0.002209486">
        </testcase>
        <testcase classname="good.test.js" name="two" time="0.000213547">
        </testcase>
    </testsuite>
    <testsuite name="idle.test.js" timestamp="2026-12-25T14:38:09.420Z" hostname="host" tests="1" failures="0" errors="0" skipped="1" time="0">
        <testcase classname="idle.test.js" name="idle" time="0">
            <skipped/>
        </testcase>
    </testsuite>
</testsuites>
