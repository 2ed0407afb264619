<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="bad" time="0.007269" classname="test" failure="no">
		<failure type="testCodeFailure" message="no">
Error [ERR_TEST_FAILURE]: no
    at AsyncResource.runInAsyncScope (node:async_hooks:206:9) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: 'no'
}
		</failure>
	</testcase>
	<testcase name="one" time="0.007381" classname="test"/>
	<testcase name="two" time="0.000380" classname="test"/>
	<testcase name="idle" time="0.006909" classname="test">
		<skipped type="skipped" message="true"/>
	</testcase>
	<!-- tests 4 -->
	<!-- suites 0 -->
	<!-- pass 2 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 958.101453 -->
</testsuites>
