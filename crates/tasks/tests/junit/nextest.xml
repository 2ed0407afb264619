<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" skipped="0" failures="1" errors="0" uuid="2626c00c-a59e-438a-be9b-ffd790cc23c9" timestamp="2026-12-25T14:37:38.423+00:00" time="0.033">
    <testsuite name="demo" tests="3" skipped="0" errors="0" failures="1">
        <testcase name="good_one" classname="demo" timestamp="2026-12-25T14:37:38.423+00:00" time="0.013"/>
        <testcase name="good_two" classname="demo" timestamp="2026-12-25T14:37:38.436+00:00" time="0.013"/>
        <testcase name="bad" classname="demo" timestamp="2026-12-25T14:37:38.424+00:00" time="0.031">
            <failure message="thread &apos;bad&apos; (9460) panicked at src/lib.rs:7:20" type="test failure with exit code 101">thread &apos;bad&apos; (9460) panicked at src/lib.rs:7:20:
no
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test bad ... FAILED

failures:

failures:
    bad

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.01s

</system-out>
            <system-err>
thread &apos;bad&apos; (9460) panicked at src/lib.rs:7:20:
no
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
</testsuites>
