-- Neovim cannot apply a SnippetTextEdit, so our client turns each into a command of its own.

local M = {}

local COMMAND = 'bash2com.expandSnippet'

--- The server's snippets are whole lines. On an empty line, Neovim adds no indentation to them.
local function expand(command, context)
  local edit, tick = unpack(command.arguments)
  if vim.b[context.bufnr].changedtick ~= tick then
    return vim.notify('bash2com: The buffer has changed. Ask again.', vim.log.levels.WARN)
  end
  local text, leading = edit.snippet.value:gsub('\r\n', '\n'):gsub('^\n', '')
  local row = edit.range.start.line + leading
  vim.api.nvim_set_current_buf(context.bufnr)
  vim.api.nvim_buf_set_lines(0, row, row, true, { '' })
  vim.api.nvim_win_set_cursor(0, { row + 1, 0 })
  local expandtab = vim.bo.expandtab
  vim.bo.expandtab = false -- Or the snippet's tabs would become spaces.
  local ok, problem = pcall(vim.snippet.expand, (text:gsub('\n$', '')))
  vim.bo.expandtab = expandtab
  assert(ok, problem)
end

local function convert(action, tick)
  local edits = vim.tbl_get(action, 'edit', 'documentChanges', 1, 'edits')
  if vim.tbl_get(edits or {}, 1, 'snippet') then
    -- The emptied edit stays, as Neovim would ask the server to resolve an action without one.
    local arguments = { table.remove(edits), tick }
    action.command = { title = action.title, command = COMMAND, arguments = arguments }
  end
end

--- `vim.lsp.buf.code_action()` bypasses `handlers`, so this wraps the one client's `request`.
---@param client vim.lsp.Client
function M.install(client)
  client.commands[COMMAND] = expand
  local request = client.request
  function client:request(method, params, handler, buffer, ...)
    if method ~= 'textDocument/codeAction' or not handler then
      return request(self, method, params, handler, buffer, ...)
    end
    local tick = vim.b[buffer or 0].changedtick
    return request(self, method, params, function(problem, actions, ...)
      for _, action in ipairs(actions or {}) do
        convert(action, tick)
      end
      return handler(problem, actions, ...)
    end, buffer, ...)
  end
end

return M
