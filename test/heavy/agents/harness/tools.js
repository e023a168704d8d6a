// Each agent's built-in tools, in the form that the scripted model takes. `shell` gives one call.
// `edit` gives the script of a turn, since some agents edit only a file that they have read.
export const TOOLS = {
  opencode: {
    shell: (command) => ({ tool: 'bash', input: { command, description: 'A file' } }),
    edit: (filePath, oldString, newString) => ({
      calls: [{ tool: 'read', input: { filePath } }],
      next: [{ tool: 'edit', input: { filePath, oldString, newString } }],
    }),
  },

  claude: {
    shell: (command) => ({ tool: 'Bash', input: { command } }),
    edit: (file_path, old_string, new_string) => ({
      calls: [{ tool: 'Read', input: { file_path } }],
      next: [{ tool: 'Edit', input: { file_path, old_string, new_string } }],
    }),
  },

  gemini: {
    shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
    edit: (file_path, old_string, new_string) => ({
      calls: [
        { tool: 'replace', input: { file_path, old_string, new_string, instruction: 'Edit it' } },
      ],
    }),
  },

  codex: {
    shell: (cmd) => ({
      tool: 'exec_command',
      input: { cmd, sandbox_permissions: 'require_escalated', justification: 'A file' },
    }),
    // Codex runs no shell for this command: it hands the patch to its own edit tool.
    edit(path, before, after) {
      const patch = `*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n+${after}\n*** End Patch`;
      const cmd = `apply_patch <<'EOF'\n${patch}\nEOF`;
      return { calls: [{ tool: 'exec_command', input: { cmd } }] };
    },
  },
};
