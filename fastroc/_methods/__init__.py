"""The methods of `ThresholdCounts`, as one base class for each job."""
