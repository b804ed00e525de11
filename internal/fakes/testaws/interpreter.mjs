// Runs executions with aws-local-stepfunctions. Each line of standard input starts one; its tasks
// and its history go to the rig over HTTP.
import { createInterface } from 'node:readline';

// The interpreter needs this, and Node 20 lacks it.
Promise.withResolvers ??= () => {
  const resolvers = {};
  resolvers.promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  return resolvers;
};
const { StateMachine } = await import('aws-local-stepfunctions');

const [rig, definitionText] = process.argv.slice(2);
const definition = JSON.parse(definitionText);
const machine = new StateMachine(definition);

async function post(path, body) {
  const response = await fetch(rig + path, { method: 'POST', body: JSON.stringify(body) });
  return response.json();
}

const statesOf = ({ States }) => Object.entries(States).flatMap((entry) => [entry, ...(entry[1].ItemProcessor ? statesOf(entry[1].ItemProcessor) : [])]);
const ofType = (type) => statesOf(definition).filter(([, state]) => state.Type === type);

// Every retry of an execution lasts a tenth of a second, and every wait a second, unless the last turn asked for none.
function newOverrides() {
  const overrides = { taskResourceLocalHandlers: {}, retryIntervalOverrides: {}, waitTimeOverrides: {} };
  for (const [name, state] of ofType('Task')) {
    overrides.retryIntervalOverrides[name] = 100;
    overrides.taskResourceLocalHandlers[name] = async (parameters) => {
      const { result, error, cause } = await post('/task', { resource: state.Resource, parameters });
      if (error) throw Object.assign(new Error(cause), { name: error });
      if (result?.Payload) {
        for (const [wait] of ofType('Wait')) overrides.waitTimeOverrides[wait] = result.Payload.wait_seconds === 0 ? 1 : 1000;
      }
      return result;
    };
  }
  return overrides;
}

async function execute({ name, input, machineARN }) {
  const context = { Execution: { Name: name }, StateMachine: { Id: machineARN } };
  const execution = machine.run(input, { overrides: newOverrides(), context });
  const outcome = execution.result.then(() => '', (error) => error.message);
  const history = [];
  for await (const event of execution.eventLogs) history.push(event);
  await post('/end', { name, history, failure: await outcome });
}

createInterface({ input: process.stdin })
  .on('line', (line) => execute(JSON.parse(line)))
  .on('close', () => process.exit());
