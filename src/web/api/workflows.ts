export interface Diagnostic {
  severity: 'error' | 'warning';
  line: number;
  column: number;
  message: string;
  excerpt: string;
  caret: number;
}

export interface Input {
  name: string;
  type: 'string' | 'boolean' | 'number' | 'choice' | 'environment';
  description: string;
  required: boolean;
  default: string | null;
  options: string[];
}

export interface PlannedJob {
  id: string;
  needs: string[];
  /** Its matrix is known only at run time. */
  dynamic: boolean;
  uses: string | null;
  legs: {name: string; runs_on: string[] | null}[];
}

export interface Plan {
  jobs: PlannedJob[];
  warnings: Diagnostic[];
  inputs: Input[];
}

export interface Workflow {
  path: string;
  name: string;
  dispatchable: boolean;
  inputs: Input[];
  problem: string;
}
