# Reports each test of Minitest, test-unit and RSpec: RUBYLIB="$RALPHKIT_REPORTERS" RUBYOPT=-rralphkit_reporter rake test
module RalphkitReporter
  RESULTS = Hash.new { |results, pid| results[pid] = [] }

  def self.record(file, name, outcome, message = nil)
    line = { file: file ? File.expand_path(file) : "", name: name, outcome: outcome, message: message }
    RESULTS[Process.pid] << line.transform_values { |text| text.to_s.dup.force_encoding("UTF-8").scrub }
  end

  module ForMinitest
    def record(result)
      outcome = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      file, = result.source_location
      RalphkitReporter.record(file, "#{result.klass}##{result.name}", outcome, result.failure&.message)
      super
    end
  end

  module ForTestUnit
    def run(result, *, **)
      known = result.faults.size
      super.tap do
        faults = result.faults.drop(known).reject { |fault| fault.label == "Notification" }
        outcome = faults.empty? ? "passed" : faults.any? { |it| %w[Failure Error].include?(it.label) } ? "failed" : "skipped"
        file, = method(method_name).source_location
        RalphkitReporter.record(file, "#{self.class}##{local_name}", outcome, faults.map(&:message).join("\n"))
      end
    end
  end

  module ForRSpec
    def example_finished(example)
      result = example.execution_result
      outcome = result.status == :pending ? "skipped" : result.status
      message = result.exception&.message || result.pending_message
      RalphkitReporter.record(example.metadata[:rerun_file_path], example.full_description, outcome, message)
      super
    end
  end

  HOOKS = {
    "Minitest::CompositeReporter" => ForMinitest,
    "Test::Unit::TestCase" => ForTestUnit,
    "RSpec::Core::Reporter" => ForRSpec
  }.freeze
  NAME = Module.instance_method(:name)

  # Nothing may be required before Bundler has chosen its versions, so this waits for a runner to be loaded.
  TracePoint.trace(:end) do |point|
    hook = HOOKS[NAME.bind(point.self).call]
    point.self.prepend(hook) if hook
  end

  # Minitest runs in a later `at_exit`, which comes first.
  at_exit do
    lines = RESULTS[Process.pid]
    if ENV["RALPHKIT_RESULTS"] && !lines.empty?
      require "json"
      File.write(ENV["RALPHKIT_RESULTS"], lines.map { |line| "#{JSON.generate(line)}\n" }.join, mode: "a")
    end
  end
end
